import json
import threading
from datetime import timedelta
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from mutweb.scores import digests
from mutweb.scores.models import Digest
from mutweb_contract.findings import Status
from tests.service.builders import finished_run, mutant
from tests.service.servers import free_port


@pytest.fixture
def chat():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/secret"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mailbox(settings):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append((envelope.rcpt_tos, message_from_bytes(envelope.content)))
            return "250 OK"

    controller = Controller(received := Mailbox(), hostname="127.0.0.1", port=free_port())
    controller.start()
    settings.SMTP_URL = f"smtp://127.0.0.1:{controller.port}"
    yield received
    controller.stop()


@pytest.fixture
def route(project):
    for status in (Status.SURVIVED, Status.KILLED):
        finished_run(project, [mutant(1, status)], base="", title="<!channel> @all `x`\nBcc: a@b.example")
    return f"/api/v1/projects/{project.pk}/settings/"


def monday_comes():
    Digest.objects.update(due_at=timezone.now())
    digests.send_due()
    digests.send_due()


def test_by_email_once_a_week(route, api, mailbox):
    typed = '"Ops, Team" <ops@example.com>;\r\nOPS@example.com dev@example.com,'
    assert (
        api.patch(route, {"digest_emails": typed}).json()["digest_emails"]
        == "ops@example.com, dev@example.com"
    )
    digests.send_due()
    assert mailbox == []
    monday_comes()
    [(recipients, message)] = mailbox
    assert recipients == ["ops@example.com", "dev@example.com"]
    assert "Test strength: 100%, +100.0 points this week" in message.get_payload(decode=True).decode()
    assert Digest.objects.get().due_at.weekday() == 0


def test_by_webhook_with_no_mention_and_a_retry(route, api_as, administrator, chat):
    api, chat.status = api_as(administrator), 500
    assert "secret" not in api.patch(route, {"digest_webhook": chat.url}).text
    monday_comes()
    assert "answered 500" in api.get(route).json()["digests"][0]["problem"]
    assert Digest.objects.get().due_at <= timezone.now() + timedelta(hours=1)
    chat.status = 200
    monday_comes()
    assert (len(chat.texts), Digest.objects.get().problem) == (2, "")
    assert "&lt;!channel&gt; @\N{ZERO WIDTH SPACE}all" in chat.texts[1]


def test_bad_settings_are_named_and_none_is_saved(route, api, chat, pages, project):
    asked = {
        "digest_webhook": chat.url,
        "digest_emails": "a@example.com",
        "change_threshold": 5,
        "schedule": "daily",
    }
    errors = api.patch(route, asked).json()
    assert "private network" in errors["digest_webhook"][0]
    assert "MUTWEB_SMTP_URL" in errors["digest_emails"][0]
    assert "no forge" in errors["change_threshold"][0]
    assert "private network" in pages.post(f"/projects/{project.pk}/settings/", asked).text
    assert api.get(route).json()["schedule"] == "off"
    pages.post(f"/projects/{project.pk}/settings/", {"schedule": "weekly", "project_threshold": 80})
    assert api.get(route).json()["project_threshold"] == 80


def test_a_digest_can_be_sent_now(route, api, mailbox):
    trial = route.replace("settings", "digest")
    assert api.post(trial).status_code == 409
    api.patch(route, {"digest_emails": "ops@example.com"})
    assert api.post(trial).status_code == 202
    digests.send_due()
    assert [recipients for recipients, _ in mailbox] == [["ops@example.com"]]
