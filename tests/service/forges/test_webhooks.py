import base64
import hmac
import json
import time
from urllib.parse import urlencode

import pytest
import requests

from mutweb import limits
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects.encryption import encrypt

A, B, C = ("a" * 40, "b" * 40, "c" * 40)


def test_a_webhook_queues_a_run_without_asking_the_forge(scene):
    scene.open()
    run = scene.project.runs.get()
    assert (run.state, run.head, run.base, run.title) == ("queued", scene.forge.head, "main", "Ship free")
    assert scene.forge.requests == []


@pytest.mark.parametrize("signature", ["", "sha256=" + "0" * 64, "é"])
def test_a_bad_signature_starts_nothing_and_spends_no_delivery(scene, signature):
    hook, wrong = (
        scene.forge.pull_hook("opened"),
        {"X-Hub-Signature-256": signature, "X-Gitlab-Token": signature},
    )
    assert (scene.send(*hook, "one", **wrong).status_code, scene.states) == (401, [])
    assert (scene.send(*hook, "one").status_code, scene.states) == (202, ["queued"])


@pytest.mark.parametrize(
    ("kind", "header"), [("github", "X-Hub-Signature-256"), ("gitea", "X-Gitea-Signature")]
)
def test_the_signature_is_of_the_whole_body(kind, header):
    # The example in GitHub's documentation.
    forge = forge_of(Connection(kind=kind, encrypted_webhook_secret=encrypt("It's a Secret to Everybody")))
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {header: f"sha256={digest}" if kind == "github" else digest}
    assert [forge.is_signed(headers, body) for body in (b"Hello, World!", b"Hello, World")] == [True, False]


@pytest.mark.parametrize(
    ("age", "sent", "accepted"), [(0, b"{}", True), (900, b"{}", False), (0, b"[]", False)]
)
def test_gitlabs_signing_token(age, sent, accepted):
    key, at = b"k" * 32, str(int(time.time()) - age)
    secret = encrypt("whsec_" + base64.b64encode(key).decode())
    signature = base64.b64encode(hmac.digest(key, f"id.{at}.{{}}".encode(), "sha256")).decode()
    headers = {"Webhook-Id": "id", "Webhook-Timestamp": at, "Webhook-Signature": f"v1,old v1,{signature}"}
    assert (
        forge_of(Connection(kind="gitlab", encrypted_webhook_secret=secret)).is_signed(headers, sent)
        is accepted
    )


def test_a_malformed_body_starts_nothing(scene):
    event, payload = scene.forge.pull_hook("opened")
    text = json.dumps(payload)
    bodies = [
        "",
        "{",
        "[]",
        "{}",
        "[" * 100_000,
        "payload=",
        text.replace(scene.forge.head, "--upload-pack=x"),
    ]
    bodies += [text.replace('"main"', '"-x"'), text.replace(": 7", f": {2**40}")]
    assert {scene.send(event, body.encode()).status_code for body in bodies} == {400}
    assert scene.send(event, b"\xff\xfe\xfd").status_code == 400
    assert scene.states == []


def test_only_webhooks_may_be_large(embedded):
    embedded.serve("--no-worker")
    forge = {"kind": "gitlab", "repository": "acme/shop", "token": "t", "webhook_secret": "s"}
    team = embedded.call("POST", "teams/", name="Team")["id"]
    project = embedded.call("POST", "projects/", team=team, name="shop", repository="/shop", forge=forge)
    assert project["webhook_url"] == f"{embedded.address}/hooks/1/"

    def answer(url, size):
        push = {
            "object_kind": "push",
            "ref": "refs/heads/main",
            "after": A,
            "project": {"default_branch": "main"},
        }
        return requests.post(url, json.dumps(push).ljust(size), headers={"X-Gitlab-Token": "s"}).status_code

    assert answer(f"{embedded.address}/api/v1/teams/", limits.REQUEST_BYTES + 1) == 413
    assert answer(project["webhook_url"], limits.WEBHOOK_BYTES + 1) == 413
    assert embedded.call("GET", "projects/1/runs/")["count"] == 0
    assert answer(project["webhook_url"], limits.WEBHOOK_BYTES) == 202
    assert embedded.call("GET", "projects/1/runs/")["count"] == 1


def test_a_form_body_and_an_unstorable_title(github):
    event, payload = github.forge.pull_hook("opened")
    payload["pull_request"]["title"] = "a\0b"
    assert github.send(event, urlencode({"payload": json.dumps(payload)}).encode()).status_code == 202
    assert github.pull.run.title == "a\ufffdb"


def test_other_events_and_repositories_are_ignored(github, client):
    event, payload = github.forge.pull_hook("opened")
    hooks = [("ping", {"zen": "."}), github.forge.pull_hook("labeled"), github.forge.pull_hook("edited")]
    hooks.append((event, payload | {"repository": {"full_name": "acme/other"}}))
    assert ({github.send(*hook).status_code for hook in hooks}, github.states) == ({202}, [])
    assert (client.get(github.webhook_url).status_code, client.post("/hooks/0/").status_code) == (405, 404)


def test_redeliveries_and_edits_start_nothing(scene):
    opened = scene.forge.pull_hook("opened")
    assert "delivered before" in [scene.send(*opened, "one").json()["detail"] for _ in range(2)][1]
    pushed = scene.push()
    for hook in (opened, pushed, scene.change("edited")):
        scene.send(*hook)
    assert scene.states == ["cancelled", "queued"]
    assert {run.series for run in scene.project.runs.all()} == {"pull/7"}


def test_a_late_webhook_neither_goes_back_nor_reopens(scene):
    scene.open()
    late = scene.push(deliver=False)
    scene.push()
    scene.send(*late)
    assert (scene.states, scene.pull.head) == (["cancelled", "queued"], scene.forge.head)
    late = scene.push(deliver=False)
    scene.change("closed", state="closed")
    scene.send(*late)
    assert scene.states == ["cancelled", "cancelled"]


def test_the_api_settles_pushes_in_one_second_and_a_lost_webhook(scene):
    scene.open()
    first = scene.push(deliver=False)
    scene.forge.head = scene.forge.repository.commit({})
    scene.send(*scene.forge.pull_hook("pushed", before=A))
    scene.send(*first)
    for _ in range(4):
        scene.visit()
    assert (scene.pull.run.head, scene.pull.run.state) == (scene.forge.head, "queued")
    scene.push(deliver=False)
    scene.visit()
    assert (scene.pull.run.head, scene.states.count("queued")) == (scene.forge.head, 1)


def test_a_push_back_to_an_earlier_head_and_a_new_base_run(scene):
    scene.open()
    first = scene.forge.head
    scene.push()
    scene.change("pushed", scene.forge.head, head=first)
    scene.change("edited", base="release")
    assert scene.states == ["cancelled"] * 3 + ["queued"]
    assert (scene.pull.run.head, scene.pull.run.base) == (first, "release")


def test_closing_cancels_and_reopening_runs(scene):
    scene.open()
    scene.visit()
    scene.change("closed", state="closed")
    scene.visit()
    assert (scene.states, scene.pull.due_at, scene.forge.comments) == (["cancelled"], None, [])
    assert scene.forge.statuses[-1]["description"].startswith("Cancelled")
    scene.change("reopened", state="open")
    assert scene.states == ["cancelled", "queued"]


def test_drafts_wait_unless_the_project_says_otherwise(scene):
    scene.open(draft=True)
    scene.push()
    scene.visit()
    assert (scene.states, scene.forge.writes) == ([], [])
    scene.change("ready", draft=False)
    assert scene.states == ["queued"]
    scene.change("edited", draft=True)
    assert scene.states == ["cancelled"]
    scene.configure(drafts=True)
    assert scene.states == ["cancelled", "queued"]


def test_only_the_default_branchs_newest_push_is_scored(scene):
    main = "refs/heads/main"
    pushes = [("refs/heads/topic", A, B), ("refs/tags/main", A, B), (main, A, "0" * 40), (main, B, C)]
    for push in [*pushes, (main, B, C), ("refs/heads/main", "1" * 40, B), (main, C, "d" * 40)]:
        assert scene.send(*scene.forge.push_hook(*push)).status_code == 202
    runs = scene.project.runs.order_by("pk").values_list("head", "base", "state")
    assert list(runs) == [(C, "", "cancelled"), ("d" * 40, "", "queued")]


def test_a_full_queue_loses_no_pull_request(github, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "UNFINISHED_RUNS_PER_PROJECT", 0)
        github.open()
        assert github.send(*github.forge.push_hook("refs/heads/main", A, B)).status_code == 429
    github.visit()
    assert github.states == ["queued"]


def test_links_use_the_address_at_which_the_forge_reached_a_local_server(github, settings):
    Connection.objects.update(site_url="http://127.0.0.1:8000")
    github.open()
    assert Connection.objects.get().link("/") == "http://testserver/"
    settings.PUBLIC_URL = "https://mutweb.example.com"
    assert Connection.objects.get().webhook_url.startswith("https://mutweb.example.com/hooks/")
