"""Signing in through a provider, against a stand-in that has the routes of all three kinds."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import requests

KINDS = ("github", "gitlab", "oidc")


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url, base = urlsplit(self.path), f"http://{self.headers['Host']}"
        asked = dict(parse_qsl(url.query))
        if url.path.endswith("/authorize"):
            back = f"{asked['redirect_uri']}?{urlencode({'code': 'granted', 'state': asked['state']})}"
            self.answer(302, {}, Location=back)
        elif url.path.endswith("openid-configuration"):
            routes = {"authorization": "authorize", "token": "token", "userinfo": "user"}
            self.answer(
                200, {"issuer": base} | {f"{name}_endpoint": f"{base}/{to}" for name, to in routes.items()}
            )
        elif "opened" in self.path + self.headers.get("Authorization", ""):
            names = dict.fromkeys(["login", "username", "preferred_username"], "admin")
            self.answer(200, {"id": self.server.person, "sub": str(self.server.person), **names})
        else:
            self.answer(401, {})

    def do_POST(self):
        granted = b"code=granted" in self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200 if granted else 400, {"access_token": "opened"})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_only_an_invitation_makes_an_account_and_a_name_takes_over_none(embedded, provider):
    given = {"CLIENT_ID": "id", "CLIENT_SECRET": "secret", "URL": f"http://127.0.0.1:{provider.server_port}"}
    embedded.environment |= {
        f"MUTWEB_{kind.upper()}_{name}": value for kind in KINDS for name, value in given.items()
    }
    embedded.serve("--no-worker")
    team = embedded.call("POST", "teams/", name="Shop")["id"]
    secret = embedded.call("POST", f"teams/{team}/invitations/", uses=3)["url"].split("/")[-2]

    def sign_in(kind, **fields):
        session = requests.Session()
        form = session.get(f"{embedded.address}/sign-in/").text
        fields["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', form)[1]
        answer = session.post(f"{embedded.address}/sign-in/{kind}/", fields)
        who = re.search(r'title="([^"]+)">Account', answer.text)
        return who[1] if who else answer.status_code

    for number, kind in enumerate(KINDS, 2):
        provider.person = 1
        assert sign_in(kind) == 409
        assert (
            sign_in(kind, invitation=secret) == sign_in(kind, next="//elsewhere.invalid") == f"admin-{number}"
        )
        provider.person = 2
        assert sign_in(kind) == 409
        forged = requests.get(f"{embedded.address}/sign-in/{kind}/callback/?code=granted&state=guess")
        assert "began in another browser" in forged.text
