import hashlib
import json
import os
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from mutweb_engine import addresses
from mutweb_engine import checkout as checkout_module
from mutweb_engine.checkout import Access, Checkout, without_credentials
from mutweb_engine.errors import CouldNotMeasure, UsageError
from mutweb_engine.repository import Repository as WorkTree
from mutweb_engine.sandbox import Sandbox
from mutweb_engine.sandbox.limits import Limits
from tests.mocks import Files, serving
from tests.service.repositories import Repository
from tests.service.servers import free_port


def clone(source, tmp_path):
    return Checkout.clone(str(source), tmp_path / "clone", lambda progress: None)


@pytest.mark.parametrize("ref", ["HEAD", "HEAD~1", "main", "shipping", "shipping^", "refs/heads/shipping"])
def test_a_ref_means_what_it_means_upstream(shop, tmp_path, ref):
    assert clone(shop.path, tmp_path).resolve(ref) == shop.git("rev-parse", ref)


def test_tags_short_ids_and_commits_on_no_branch_resolve(tmp_path):
    source = Repository(tmp_path / "source")
    tagged = source.commit({"a": "1"})
    source.git("tag", "--annotate", "--message=One", "v1")
    hidden = source.commit({"a": "2"})
    source.git("update-ref", "refs/pull/1/head", hidden)
    source.git("reset", "--hard", tagged)
    checkout = clone(f"file://{source.path}", tmp_path)
    assert [checkout.resolve(ref) for ref in ("v1", tagged[:8], hidden)] == [tagged, tagged, hidden]


def test_switching_fills_the_work_tree_and_keeps_no_address(shop, tmp_path):
    checkout = clone(shop.path, tmp_path)
    checkout.switch_to("shipping")
    assert "def shipping" in (checkout.directory / "shop.py").read_text()
    assert str(shop.path) not in (checkout.directory / ".git/config").read_text()


@pytest.mark.parametrize("ref", ["nope", "HEAD~99", "^HEAD", "main..shipping", "HEAD:shop.py", "0" * 40])
def test_a_missing_ref_is_named(shop, tmp_path, ref):
    with pytest.raises(UsageError, match="has no branch, tag or commit") as error:
        clone(shop.path, tmp_path).resolve(ref)
    assert ref in error.value.cause


@pytest.mark.parametrize("ref", ["", "--all", "-h", "a\nb", "a\0"])
def test_a_ref_is_never_an_option(ref):
    with pytest.raises(UsageError, match="not a git ref"):
        checkout_module.check_ref(ref)


@pytest.mark.parametrize(
    "address",
    ["--version", "ext::true", "git://h.invalid/r", "ssh://-x/r", "-x@h:r", "relative/path", "/a\nb"],
)
def test_other_transports_and_options_are_refused(address):
    with pytest.raises(UsageError, match="not the address"):
        checkout_module.check_repository(address)


@pytest.mark.parametrize(
    "address", ["https://h.invalid/a/b.git", "ssh://git@h.invalid:2/a", "git@h.invalid:a/b.git", "/a b/c"]
)
def test_usual_addresses_are_taken(address):
    checkout_module.check_repository(address)
    assert checkout_module.is_local(address) == address.startswith("/")


def test_a_folder_that_is_no_repository(tmp_path):
    (tmp_path / "plain").mkdir()
    with pytest.raises(UsageError, match="is not a git repository"):
        clone(tmp_path / "plain", tmp_path)


@pytest.mark.parametrize("password", ["hunter2", "a@hunter2", "a/hunter2"])
def test_a_password_stays_out_of_the_error(tmp_path, password):
    with pytest.raises(UsageError) as error:
        clone(f"http://me:{password}@127.0.0.1:{free_port()}/shop.git", tmp_path)
    assert "127.0.0.1" in error.value.cause
    assert "hunter2" not in error.value.cause + error.value.output


@pytest.mark.parametrize(
    "address",
    ["ssh://git@h.invalid:22/r", "https://h.invalid:8/@team/r", "http://[::1]:8/@r", "git@h.invalid:r"],
)
def test_an_address_without_a_password_is_shown_whole(address):
    assert without_credentials(address) == address


def test_a_silent_server_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr(checkout_module, "GIT_TIMEOUT_SECONDS", 0.5)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(CouldNotMeasure, match="not finish"):
        clone(f"http://127.0.0.1:{silent.getsockname()[1]}/shop.git", tmp_path)


def test_unrelated_histories(tmp_path):
    source = Repository(tmp_path / "source")
    first = source.commit({"a": "1"})
    source.git("switch", "--orphan", "other")
    second = source.commit({"b": "2"})
    with pytest.raises(UsageError, match="share no history"):
        clone(source.path, tmp_path).merge_base(first, second)


def test_every_kind_of_change_is_listed(tmp_path):
    source = Repository(tmp_path / "source")
    base = source.commit({"old name.py": "a = 1\n" * 9, "gone.py": "b\n", "edit.py": "c\n"})
    files = {"old name.py": None, 'né\t"w.py': "a = 1\n" * 9, "gone.py": None, "edit.py": "d\ne\n"}
    source.commit(files | {"image": b"\0\1"})
    source.git("update-index", "--add", "--cacheinfo", f"160000,{base},module")
    source.git("commit", "--message=Add a submodule")
    changes = clone(source.path, tmp_path).changed_files(base, "HEAD")
    assert {each.path: (each.status, each.added, each.removed, each.is_text) for each in changes} == {
        "edit.py": ("M", 2, 1, True),
        "gone.py": ("D", 0, 1, True),
        "image": ("A", 0, 0, False),
        "module": ("A", 0, 0, False),
        'né\t"w.py': ("R", 0, 0, True),
    }


def test_a_clone_over_http(tmp_path, monkeypatch):
    source = Repository(tmp_path / "source")
    head = source.commit({"a": "1"})
    source.git("update-server-info")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=source.path)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            assert clone(f"http://127.0.0.1:{server.server_port}/.git", tmp_path).resolve("main") == head
        finally:
            server.shutdown()


class Forge(SimpleHTTPRequestHandler):
    """Serves a folder to those with the token, and redirects /moved to another port."""

    def do_GET(self):
        self.server.seen.append(self.headers.get("Authorization"))
        if self.path.startswith("/moved"):
            self.send_response(302)
            self.send_header("Location", self.server.elsewhere + self.path.partition(".git")[2])
            self.end_headers()
        elif self.server.token in (None, self.headers.get("Authorization")):
            super().do_GET()
        else:
            self.send_error(403)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(repository, token=None, elsewhere=""):
        repository.git("update-server-info")
        server = HTTPServer(("127.0.0.1", 0), partial(Forge, directory=repository.path))
        vars(server).update(token=token, elsewhere=elsewhere, seen=[])
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def clone_with(url, tmp_path, **access):
    return Checkout.clone(url, tmp_path / "clone", lambda progress: None, Access(**access))


def test_a_private_repository_and_a_pull_request_from_a_fork(tmp_path, serve):
    source = Repository(tmp_path / "source")
    base, head = source.commit({"a": "1"}), source.commit({"a": "2"})
    source.git("update-ref", "refs/pull/1/head", head)
    source.git("reset", "--hard", base)
    url = serve(source, "Basic s3cret").url + "/.git"
    with pytest.raises(UsageError, match="not a git repository"):
        clone_with(url, tmp_path, authorization="Basic wrong")
    refs = ["refs/pull/1/head", "refs/pull/2/head"]
    checkout = clone_with(url, tmp_path, authorization="Basic s3cret", refs=refs)
    assert checkout.resolve("refs/pull/1/head") == head
    assert not any(b"s3cret" in file.read_bytes() for file in checkout.directory.rglob("*") if file.is_file())


def test_a_token_does_not_follow_a_redirect(shop, tmp_path, serve):
    other = serve(shop)
    forge = serve(shop, elsewhere=other.url + "/.git")
    with pytest.raises(UsageError) as error:
        clone_with(forge.url + "/moved.git", tmp_path, authorization="Basic s3cret")
    assert (forge.seen, other.seen) == (["Basic s3cret"], [])
    assert "s3cret" not in error.value.output
    assert clone_with(forge.url + "/moved.git", tmp_path).resolve("main")


def test_a_users_address_reaches_no_file_key_or_private_server(shop, tmp_path, serve):
    for address in (str(shop.path), f"file://{shop.path}", "git@h.invalid:a/b.git", "ssh://h.invalid/a"):
        with pytest.raises(UsageError, match="Only an administrator's project"):
            clone_with(address, tmp_path, public_only=True)
    private = serve(shop)
    with pytest.raises(addresses.PrivateAddress):
        clone_with(private.url + "/.git", tmp_path, public_only=True)
    assert private.seen == []


@pytest.fixture
def loopback_is_public(monkeypatch):
    """127.0.0.1 plays the internet, and 127.0.0.2 the server's own network."""
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")


def test_a_users_address_is_cloned_without_the_workers_git_settings(
    shop, tmp_path, serve, loopback_is_public, monkeypatch
):
    (tmp_path / "config").write_text("[http]\nextraHeader = Authorization: the worker's own\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    forge = serve(shop)
    assert clone_with(forge.url + "/.git", tmp_path, public_only=True).resolve("main")
    assert set(forge.seen) == {None}


def test_a_users_address_cannot_redirect_to_a_private_one(shop, tmp_path, serve, loopback_is_public):
    with socket.create_server(("127.0.0.2", 0)) as private:
        forge = serve(shop, elsewhere=f"http://127.0.0.2:{private.getsockname()[1]}")
        with pytest.raises(addresses.PrivateAddress, match=r"127\.0\.0\.2"):
            clone_with(forge.url + "/moved.git", tmp_path, public_only=True)
        private.setblocking(False)
        with pytest.raises(BlockingIOError):
            private.accept()


def test_a_clone_past_its_limit(tmp_path):
    source = Repository(tmp_path / "source")
    source.commit({"zeros": bytes(2_000_000)})
    small = Sandbox(Limits(clone_mb=1))
    checkout = Checkout.clone(str(source.path), tmp_path / "clone", lambda progress: None, sandbox=small)
    with pytest.raises(CouldNotMeasure, match="MUTWEB_MAX_CLONE_MB"):
        checkout.switch_to("main")


WEIGHTS = b"\0the weights"
OID = hashlib.sha256(WEIGHTS).hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OID}\nsize {len(WEIGHTS)}\n"


class LargeFiles(Files):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers.get("Authorization") != self.server.authorization:
            return self.send_error(403)
        download = {
            "href": f"{self.server.url}/weights",
            "header": {"Authorization": self.server.authorization},
        }
        found = {"oid": OID, "size": len(WEIGHTS), "authenticated": True, "actions": {"download": download}}
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.git-lfs+json")
        self.end_headers()
        return self.wfile.write(json.dumps({"objects": [found]}).encode())


class Overloaded(Files):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(500)


def test_a_failed_fetch_of_large_files_leaves_the_token_in_no_log(tmp_path):
    source, storage = Repository(tmp_path / "source"), tmp_path / "storage"
    source.commit({"net.pt": POINTER, ".gitattributes": "*.pt filter=lfs -text\n"})
    source.git("update-server-info")
    storage.mkdir()
    with serving(source.path, "Basic s3cret", Overloaded) as forge:
        checkout = clone_with(forge.url + "/.git", tmp_path, authorization="Basic s3cret")
        checkout.switch_to("main")
        with pytest.raises(CouldNotMeasure, match="git lfs failed"):
            checkout.fetch_large_files(storage)
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()]


@pytest.mark.parametrize("public_only", [False, True])
def test_large_files_come_once_and_from_the_repositorys_own_server(
    tmp_path, loopback_is_public, public_only, monkeypatch
):
    source = Repository(tmp_path / "source")
    elsewhere = f"[lfs]\nurl = {(tmp_path / 'elsewhere').as_uri()}\n"
    source.commit({"net.pt": POINTER, ".gitattributes": "*.pt filter=lfs -text\n", ".lfsconfig": elsewhere})
    source.git("update-server-info")
    (source.path / "weights").write_bytes(WEIGHTS)
    (tmp_path / "storage").mkdir()
    with serving(source.path, "Basic s3cret", LargeFiles) as forge:
        if public_only:  # git-lfs never sends loopback addresses to a proxy.
            forge.url = forge.url.replace("127.0.0.1", "forge.invalid")
            monkeypatch.setattr(addresses, "resolve", lambda host: ["127.0.0.1"])
        for job in ("first", "second"):
            access = {"authorization": "Basic s3cret", "public_only": public_only}
            checkout = clone_with(forge.url + "/.git", tmp_path / job, **access)
            checkout.switch_to("main")
            assert checkout.has_large_files()
            checkout.fetch_large_files(tmp_path / "storage")
            assert (checkout.directory / "net.pt").read_bytes() == WEIGHTS
    assert forge.seen.count("/weights") == 1
    os.utime(checkout.directory / "net.pt", (0, 0))
    assert WorkTree(checkout.directory).changes("main") == {}
