"""Where a worker runs a project's code, and by whose settings."""

import socket
import sys
from functools import partial

import pytest

from mutweb.runs.findings import notes_of
from mutweb.runs.models import Run
from mutweb_engine import addresses
from mutweb_engine.sandbox import confined
from tests.mocks import serving
from tests.service import repositories, working
from tests.service.repositories import Runnable

SHOP = {"shop.py": repositories.TOTAL, "test_shop.py": repositories.TEST_TOTAL}
# Runs wherever the project's code does, and stops it there if anything is within reach.
SPY = """
import glob, os, socket

def reaches(family, address):
    with socket.socket(family) as client:
        return client.connect_ex(address) == 0

assert os.environ["CUDA_MODULE_LOADING"] == "LAZY"
assert "s3cret" not in str(os.environ)
for name in glob.glob("/proc/*/environ"):
    assert not os.access(name, os.R_OK) or b"s3cret" not in open(name, "rb").read()
assert len(glob.glob("/proc/[0-9]*")) < 20
assert not os.path.exists({secret!r})
assert not os.path.exists({other!r})
assert not reaches(socket.AF_INET, ("127.0.0.1", {port}))
assert not reaches(socket.AF_UNIX, {named!r})
assert not reaches(socket.AF_UNIX, {abstract!r})
"""


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    (tmp_path / "shared/data").mkdir(parents=True)
    monkeypatch.setenv("MUTWEB_DATA_DIR", str(tmp_path / "shared/data"))
    return tmp_path / "shared/data"


@pytest.fixture
def source(tmp_path):
    return Runnable(tmp_path / "source")


@pytest.fixture
def run_of(project, member, source):
    return partial(working.run_to_its_end, project, member, repository=str(source.path))


def assert_measured(run):
    assert run.state == "done", (run.error_cause, run.error_output)
    assert run.scores["test_strength"] == 100


def notes(run):
    return " ".join(f"{note['subject']}: {note['message']}" for note in notes_of(run))


@pytest.fixture
def spy(tmp_path, data, shop, monkeypatch):
    for name in (
        "DATABASE_URL",
        "REDIS_URL",
        "MUTWEB_SECRET_KEY",
        "SOME_CLOUD_KEY",
        "HF_TOKEN",
        "PIP_PASSWORD",
    ):
        monkeypatch.setenv(name, "s3cret")
    monkeypatch.setenv("CUDA_MODULE_LOADING", "LAZY")
    monkeypatch.setenv("MUTWEB_SANDBOX_READ", str(data.parent))
    (data / "secret-key").write_text("s3cret")
    named, abstract = str(tmp_path / "socket"), f"\0{tmp_path}"
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_server(named, family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
    ):
        places = {
            "secret": str(data / "secret-key"),
            "other": str(shop.path),
            "port": server.getsockname()[1],
        }
        yield SPY.format(named=named, abstract=abstract, **places)


def test_tests_get_no_variable_no_data_folder_and_no_socket(run_of, source, spy):
    source.commit(SHOP | {"conftest.py": spy})
    run = run_of("main", python=sys.executable)
    assert_measured(run)
    assert not run.unsandboxed


def test_nor_does_the_build_of_an_untrusted_project(run_of, source, spy, monkeypatch):
    setup = spy + "import setuptools\nsetuptools.setup(name='shop', version='2.5', py_modules=['shop'])\n"
    installed = "import importlib.metadata\nassert importlib.metadata.version('shop') == '2.5'\n"
    source.commit(SHOP | {"setup.py": setup, "conftest.py": spy + installed})
    source.git("update-server-info")
    is_public = addresses.is_public
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1" or is_public(address))
    with serving(source.path) as forge:
        assert_measured(run_of("main", repository=f"{forge.url}/.git", trusted=False))


def test_with_the_network_tests_reach_what_is_allowed_and_their_own_servers(run_of, source, monkeypatch):
    with serving(source.path) as allowed:
        monkeypatch.setenv("MUTWEB_SANDBOX_ALLOW", allowed.url)
        monkeypatch.setattr(addresses, "resolve", lambda host: ["127.0.0.1"])
        fetch = f"""import http.server, threading, urllib.request
def pytest_sessionstart():
    urllib.request.urlopen("http://service.invalid:{allowed.server_port}/shop.py")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as own:
        threading.Thread(target=own.handle_request).start()
        urllib.request.urlopen(f"http://127.0.0.1:{{own.server_port}}/").read()
"""
        source.commit(SHOP | {"conftest.py": fetch})
        assert (run_of("main").state, allowed.seen) == ("failed", [])
        source.commit({"pyproject.toml": "[tool.mutweb]\nnetwork = true\n"})
        assert_measured(run_of("main"))


def test_without_bubblewrap_only_a_trusted_project_runs_and_is_marked(run_of, source, monkeypatch):
    monkeypatch.setattr(confined, "obstacle", lambda: "bubblewrap is not installed")
    source.commit(SHOP)
    refused = run_of("main", trusted=False)
    assert "not trusted" in refused.error_cause
    assert (refused.jobs.get().stage, refused.unsandboxed) == ("", False)
    run = run_of("main", trusted=True)
    assert_measured(run)
    assert "not sandboxed" in run.warning


def test_a_bubblewrap_that_fails_is_quoted(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'No permissions to create a namespace' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "No permissions to create a namespace" in confined.obstacle.__wrapped__()


def test_a_change_goes_by_the_tip_of_its_base(run_of, source):
    source.commit(
        {"test_shop.py": "import os\nassert os.environ['SIDE'] == 'base'\n" + repositories.TEST_TOTAL}
    )
    source.git("switch", "--create", "topic")
    own = '[tool.mutweb]\nexclude = ["shop.py"]\nnetwork = true\nenv.SIDE = "head"\n'
    source.commit({"shop.py": repositories.TOTAL, "pyproject.toml": own})
    source.git("switch", "main")
    (source.path / "pyproject.toml").symlink_to("settings.toml")
    source.commit({"settings.toml": '[tool.mutweb]\nenv.SIDE = "base"\npaths = ["shop.py", "gone/"]\n'})
    run = run_of("topic", "main")
    assert_measured(run)
    assert "This change sets exclude, env, network in [tool.mutweb]" in notes(run)


def test_bad_settings_fail_a_run_only_when_they_are_the_bases(run_of, source):
    source.commit({"README": ""})
    source.commit({"pyproject.toml": "[tool.mutweb]\nnetwrok = true\n"})
    source.commit({"pyproject.toml": ""})
    assert "did you mean network?" in notes(run_of("main~1", "main~2"))
    assert run_of("main", "main~1").error_cause.startswith("On main~1: Bad settings")


def test_a_link_out_of_the_repository_is_never_read(run_of, source, data):
    (data / "secret.py").write_text("s3cret")
    for name in ("pyproject.toml", "requirements.txt", "manage.py"):
        (source.path / name).symlink_to(data / "secret.py")
    source.commit(SHOP)
    run = run_of("main")
    assert_measured(run)
    assert "requirements.txt: Left out: this link leads out of the repository." in notes(run)


def test_a_project_from_before_the_sandbox_falls_back_on_the_workers_python(run_of, source, project):
    source.commit(SHOP | {"requirements.txt": "this is no requirement\n"})
    failed = run_of("main")
    assert (failed.error_cause, "requirements.txt" in failed.error_output) == (
        "Installing the dependencies failed.",
        True,
    )
    Run.objects.create(project=project, head="main", state="done", unsandboxed=True)
    run = run_of("main")
    assert_measured(run)
    assert "the worker's own Python" in notes(run)


def test_large_files_that_cannot_be_fetched_fail_only_a_run_that_misses_them(run_of, source):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 10\n"
    source.commit(SHOP | {"logo.png": pointer, ".gitattributes": "*.png filter=lfs -text\n"})
    run = run_of("main")
    assert_measured(run)
    assert "Git LFS: git lfs failed. The tests ran without its files." in notes(run)
    source.commit({"test_logo.py": "def test_logo(): assert len(open('logo.png').read()) == 10\n"})
    assert run_of("main").error_cause == "git lfs failed."


def test_a_job_past_its_time(run_of, source, monkeypatch):
    monkeypatch.setenv("MUTWEB_MAX_JOB_SECONDS", "3")
    source.commit(SHOP | {"conftest.py": "import time\ntime.sleep(60)\n"})
    assert "passed the limit of 3 s (MUTWEB_MAX_JOB_SECONDS)" in run_of("main").error_cause
