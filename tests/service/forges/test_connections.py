"""Connecting a project, and where its secrets can and cannot go."""

import json
import socket
import sqlite3

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from mutweb.forges import http
from mutweb.forges.access import access_for
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects.credentials import basic
from mutweb.projects.models import Project
from mutweb.runs.models import Run
from tests.service.forges.test_publishing import publish, refuse

FORGE = {"kind": "gitea", "url": "https://git.invalid", "repository": "acme/shop"}
FORGE |= {"token": "the-token", "webhook_secret": "the-secret"}


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """No name is looked up outside: `.invalid` is unknown unless a test says otherwise."""
    known, resolve = {}, socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        if host.endswith(".invalid") and host not in known:
            raise socket.gaierror
        return resolve(known.get(host, host), *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


@pytest.fixture
def create(api, team):
    def created(address="https://git.invalid/acme/shop.git", **changes):
        forge = {name: value for name, value in (FORGE | changes).items() if value is not None}
        return api.post(
            "/api/v1/projects/", {"team": team.pk, "name": "a", "repository": address, "forge": forge}
        )

    return created


@pytest.fixture(scope="module")
def app_key():
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return key.public_key(), key.private_bytes(*form, serialization.NoEncryption()).decode()


def git_authorization():
    return access_for(Run(project=Project.objects.get())).authorization


def test_secrets_are_neither_stored_plainly_nor_shown(create, api):
    made = create("https://me:hunter%402@git.invalid/acme/shop.git").json()
    assert made["webhook_url"] == f"http://testserver/hooks/{made['id']}/"
    assert api.get(f"/api/v1/projects/{made['id']}/").json() == made
    kept = str([made, *Connection.objects.values(), *Project.objects.values()])
    assert [secret for secret in ("the-token", "the-secret", "hunter") if secret in kept] == []
    assert git_authorization() == basic("me", "hunter@2")


@pytest.mark.parametrize(
    "wrong",
    [
        *({"kind": "cvs"}, {"webhook_secret": ""}, {"token": "a b"}, {"token": None}, {"threshold": 101}),
        *(
            {"url": url}
            for url in (None, "file:///etc", "https://me:pw@git.invalid", "http://[", "http://a:x")
        ),
        *({"repository": name} for name in ("shop", "acme/..", "acme/shop?a=b")),
        {"private_key": "not a key"},
        {"threshold": "nan"},
    ],
)
def test_a_bad_field_is_named(create, wrong):
    answer = create(**wrong)
    assert (answer.status_code, answer.json()["forge"].keys()) == (400, wrong.keys())
    assert not Project.objects.exists()


@pytest.mark.parametrize(
    ("repository", "is_sent"),
    [
        ("https://GIT.invalid:443/acme/shop", True),
        ("https://other.invalid/acme/shop", False),
        ("https://git.invalid:8443/acme/shop", False),
        ("http://git.invalid/acme/shop", False),
    ],
)
def test_git_is_given_the_token_only_for_the_forges_own_host(create, repository, is_sent):
    create(repository)
    assert git_authorization() == (basic("oauth2", "the-token") if is_sent else "")


@pytest.mark.parametrize(
    ("url", "web", "api"),
    [
        ("https://github.com", "https://github.com", "https://api.github.com"),
        ("https://api.github.com", "https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.invalid", "https://git.invalid", "https://git.invalid/api/v3"),
        ("https://git.invalid/api/v3", "https://git.invalid", "https://git.invalid/api/v3"),
    ],
)
def test_githubs_addresses(url, web, api):
    forge = forge_of(Connection(kind="github", url=url))
    assert (forge.web_url, forge.api_roots()[0]) == (web, api)


def test_a_stored_secret_does_not_follow_a_new_address(create, api):
    route = f"/api/v1/projects/{create('https://me:pw@git.invalid/acme/shop').json()['id']}/"
    moves = [{"forge": {"url": "https://other.invalid"}}, {"forge": {"repository": "acme/secret"}}]
    moves.append({"repository": "https://git.invalid/acme/secret"})
    assert [api.patch(route, move).status_code for move in moves] == [400] * 3
    assert (
        api.patch(route, {"repository": "https://other.invalid/a", "forge": {"token": "new"}}).status_code
        == 200
    )
    assert git_authorization() == ""
    assert api.patch(route, {"forge": None}).json()["webhook_url"] is None


def test_only_an_administrator_trusts_a_project_or_moves_a_trusted_one(create, api, api_as, administrator):
    route = f"/api/v1/projects/{create().json()['id']}/"
    assert [api.patch(route, body).status_code for body in ({"trusted": True}, {"python": "/py"})] == [
        403
    ] * 2
    assert api_as(administrator).patch(route, {"trusted": True}).json()["trusted"]
    assert api.patch(route, {"forge": {"url": "https://other.invalid", "token": "new"}}).status_code == 403
    changed = api.patch(route, {"name": "b", "forge": {"silent": True, "token": "new"}}).json()
    assert (changed["name"], changed["trusted"], changed["forge"]["silent"]) == ("b", True, True)


def test_a_member_cannot_give_a_private_address(github, create, api, names):
    names["inner.invalid"] = "127.0.0.1"
    for url in (github.forge.url, github.forge.url.replace("127.0.0.1", "inner.invalid")):
        assert (create(url=url).status_code, create(f"{url}/shop.git").status_code) == (403, 403)
    route = f"/api/v1/projects/{create().json()['id']}/"
    assert api.patch(route, {"forge": {"url": github.forge.url, "token": "new"}}).status_code == 403
    assert github.forge.requests == []


def test_a_name_that_turns_private_later_is_not_reached(github, names):
    names["git.invalid"] = "127.0.0.1"
    Connection.objects.update(url=github.forge.url.replace("127.0.0.1", "git.invalid"))
    Project.objects.update(trusted=False)
    github.open()
    github.visit()
    assert github.forge.requests == [] and "private network" in github.pull.problem


def test_the_checked_address_is_the_one_connected_to(github, monkeypatch):
    monkeypatch.setattr(http, "public_addresses", lambda host: ["127.0.0.1"])
    Connection.objects.update(url=github.forge.url.replace("127.0.0.1", "git.invalid"))
    Project.objects.update(trusted=False)
    github.open()
    github.visit()
    assert len(github.forge.statuses) == 1


def test_a_redirect_is_not_followed(github):
    github.forge.before = refuse(307, "", {"Location": f"{github.forge.url}/elsewhere"})
    github.open()
    github.visit()
    assert len(github.forge.requests) == 1 and "Redirects are not followed" in github.pull.problem


def test_a_token_is_not_logged_when_the_forge_quotes_it(scene, caplog):
    caplog.set_level("DEBUG")
    scene.configure(token="an-expired-token")
    scene.open()
    scene.visit()
    assert "401" in scene.pull.problem and "401" in caplog.text
    assert "an-expired-token" not in scene.pull.problem + caplog.text


def test_a_wrong_key_is_explained_and_mended_by_sending_the_secrets_again(github, settings, pages):
    github.open()
    settings.SECRET_KEY = "another"
    answer = github.send(*github.forge.comment_hook())
    github.visit()
    assert answer.status_code == 503
    assert "MUTWEB_SECRET_KEY" in answer.json()["detail"] and "MUTWEB_SECRET_KEY" in github.pull.problem
    github.configure(token=github.forge.token, webhook_secret=github.forge.secret)
    github.visit()
    assert github.pull.problem == ""


def test_an_app_finds_its_installation_and_keeps_its_token(github, mutant, app_key):
    github.forge.app_public_key, pem = app_key
    github.configure(app_id=42, private_key=pem)
    publish(github, [mutant()])
    github.visit()
    assert len(github.forge.inline) == 1 and Connection.objects.get().encrypted_token == ""
    assert [path for _, path in github.forge.requests].count("/api/v3/app/installations/9/access_tokens") == 1
    github.forge.token = "ghs_after_the_first_was_revoked"
    github.visit()
    assert "401" in github.pull.problem
    Project.objects.update(repository=f"{github.forge.url}/acme/shop.git")
    assert git_authorization() == basic("x-access-token", github.forge.token)


def test_an_apps_one_webhook_serves_its_projects_that_share_the_secret(github, create, app_key):
    github.configure(app_id=42, private_key=app_key[1])
    app = {
        "kind": "github",
        "repository": "acme/other",
        "token": None,
        "app_id": 42,
        "private_key": app_key[1],
    }
    ours, _ = (
        create(**app, webhook_secret=secret).json()["id"] for secret in (github.forge.secret, "a guess")
    )
    event, payload = github.forge.pull_hook("opened")
    github.send(event, json.dumps(payload).replace("acme/shop", "acme/other").encode())
    assert [run.project_id for run in Run.objects.all()] == [ours]


def test_the_migration_encrypts_a_stored_password(embedded):
    def migrate(*target):
        assert embedded.start("manage", "migrate", "projects", *target).status() == 0

    address = "https://me:hunter2@git.invalid/shop.git"
    migrate("0001")
    file = embedded.data_dir / "mutweb.sqlite3"
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("INSERT INTO accounts_team (id, name, created_at) VALUES (1, 'a', '2020-01-01')")
    columns = "team_id, name, repository, python, trusted, created_at"
    database.execute(
        f"INSERT INTO projects_project ({columns}) VALUES (1, 'a', ?, '', 1, '2020-01-01')", [address]
    )
    migrate("0002")
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"hunter2" not in file.read_bytes()
    migrate("0001")
    assert database.execute("SELECT repository FROM projects_project").fetchall() == [(address,)]
    database.close()
