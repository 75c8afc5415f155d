"""Real builds in the sandbox. pytest and build tools come from the usual index, the rest from a mock."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from mutweb_engine import pipeline
from mutweb_engine.environments.build import Build
from mutweb_engine.environments.builder import UV, Builder, BuildFailed
from mutweb_engine.environments.cache import Cache
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.sandbox import Sandbox
from tests.mocks import add_wheel, serving

RATES = "mutweb_sample_rates"
CODE = "def double(x):\n    return 2 * x\n"
TEST = "import shop\ndef test_double(): assert shop.double(3) == 6\n"
TEST_RATES = f"{TEST}import {RATES}\nassert {RATES}.VERSION == '1.0'\n"
EXTENSION = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast"};
PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
"""


@pytest.fixture
def index(tmp_path):
    add_wheel(tmp_path / "index", RATES)
    with serving(tmp_path / "index") as server:
        yield server


@pytest.fixture
def built(tmp_path, index):
    """Builds a project's environment, and checks that its tests kill every mutant there."""

    def build(sample, revision="one", judge=True, **configuration):
        variables = {"PATH": os.environ["PATH"]}
        request = RunRequest(sample.folder, jobs=1, environment=variables, sandbox=Sandbox())
        configuration = {**os.environ, "UV_INDEX": index.url, **configuration}
        builder = Builder(Sandbox(), variables, configuration, lambda progress: None)
        with Cache(tmp_path / "cache", "project", 1000, lambda progress: None) as cache:
            environment = Build(Project.of(request), revision, builder, cache).from_scratch()
            if judge:
                report = pipeline.run(environment.applied_to(request))
                assert ({one.status for one in report.findings}, report.notes) == ({"killed"}, [])
        return environment

    return build


def test_requirements_from_an_index_whose_password_no_build_sees(sample, built, index):
    index.authorization = "Basic bWU6czNjcmV0"
    project = sample().write("shop.py", CODE).write("test_shop.py", TEST_RATES)
    project.write("requirements/test.txt", "-r base.txt\n").write(
        "requirements/base.txt", f"{RATES}\n".encode("utf-16")
    )
    project.write("pyproject.toml", '[tool.mutweb]\nprepare_command = "env > seen; uv --version"\n')
    environment = built(project, UV_INDEX=index.url.replace("//", "//me:s3cret@"))
    seen = (environment.built / "seen").read_text()
    assert ("UV_INDEX=" in seen, "s3cret" in seen) == (True, False)


def test_uv_lock_pins_and_python_version_chooses(sample, built, index, tmp_path, python_of):
    python_of("3.12")
    project = sample().write("src/shop/__init__.py", CODE).write(".python-version", "3.12\n")
    project.write("tests/test_shop.py", TEST_RATES + "import sys\nassert sys.version_info[:2] == (3, 12)\n")
    project.write(
        "pyproject.toml",
        f'[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n'
        f'[dependency-groups]\ntest = ["{RATES}"]\n',
    )
    lock = [UV, "lock", "--no-cache", "--default-index", index.url, "--python", python_of("3.12")]
    subprocess.run(lock, cwd=project.folder, check=True, capture_output=True)
    add_wheel(tmp_path / "index", RATES, "2.0")
    built(project)


def test_a_workspace_members_test_group_though_the_project_pins_another_uv(sample, built, index):
    root = '[tool.uv]\nworkspace.members = ["packages/*"]\n'
    member = f'[project]\nname = "shop"\nversion = "1"\n[dependency-groups]\ntest = ["{RATES}"]\n'
    member += '[build-system]\nrequires = ["setuptools"]\n'
    project = sample().write("pyproject.toml", root).write("packages/shop/pyproject.toml", member)
    project.write("packages/shop/src/shop/__init__.py", CODE).write("test_shop.py", TEST_RATES)
    lock = [UV, "lock", "--no-cache", "--default-index", index.url, "--python", sys.executable]
    subprocess.run(lock, cwd=project.folder, check=True, capture_output=True)
    built(project.write("pyproject.toml", root + 'required-version = "0.5.1"\n'))


def test_a_projects_path_adds_to_the_builds(sample, built):
    settings = '[tool.mutweb]\nenv.PATH = "bin"\nprepare_command = "fetch"\n'
    project = sample().write("pyproject.toml", settings).write("bin/fetch", "#!/bin/sh\nmkdir data\n")
    (project.folder / "bin/fetch").chmod(0o755)
    assert (built(project, judge=False).built / "data").is_dir()


def test_a_build_outside_any_sandbox_leaves_no_process(tmp_path):
    builder = Builder(None, {"PATH": os.environ["PATH"]}, {}, lambda progress: None)
    builder.run("Building", ["sh", "-c", "sleep 30 & echo $! > pid"], tmp_path)
    with contextlib.suppress(psutil.NoSuchProcess):
        child, deadline = psutil.Process(int((tmp_path / "pid").read_text())), time.monotonic() + 10
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_poetry_lock_pins(sample, built, index, tmp_path):
    project = sample().write("shop.py", CODE).write("test_shop.py", TEST_RATES)
    source = f'[[tool.poetry.source]]\nname = "mock"\nurl = "{index.url}"\n'
    wanted = f'[tool.poetry]\npackage-mode = false\ngroup.test.dependencies.{RATES} = "*"\n'
    project.write("pyproject.toml", wanted + 'dependencies.python = "^3.9"\n' + source)
    variables = os.environ | {"POETRY_CACHE_DIR": str(tmp_path / "poetry"), "POETRY_VIRTUALENVS_CREATE": "0"}
    subprocess.run([UV, "tool", "run", "poetry", "lock"], cwd=project.folder, env=variables, check=True)
    add_wheel(tmp_path / "index", RATES, "2.0")
    built(project)


def test_a_compiled_extension_and_a_build_that_tries_to_reach_other_commits(sample, built, index, tmp_path):
    setup = f"""import glob, setuptools
for shared in glob.glob({str(tmp_path / "cache")!r} + "/*/dependencies-*"):
    raise SystemExit("the shared dependencies are in sight")
open("shop/__init__.py", "a").write("raise SystemExit('the build changed the source')")
setuptools.setup(name="shop", version="1", packages=["shop"], extras_require={{"tests": ["{RATES}"]}},
    ext_modules=[setuptools.Extension("shop._fast", ["fast.c"])])
"""
    read_only = f"import os, shop._fast, sys\nassert not os.access({RATES}.__file__, os.W_OK)\n"
    read_only += "assert not os.access(sys.prefix, os.W_OK)\n"
    project = sample().write("setup.py", setup).write("fast.c", EXTENSION).write("shop/__init__.py", CODE)
    project.write("test_shop.py", TEST_RATES + read_only).commit()
    first = built(project)
    index.seen.clear()
    second = built(project, revision="two", judge=False)
    assert second.built != first.built == built(project, judge=False).built
    assert set(index.seen) == {"/setuptools/"}
    assert project.git("status", "--porcelain", "--ignored") == b""


def test_an_install_command_takes_the_place_of_all_that(sample, built):
    project = (
        sample().write("shop.py", CODE).write("test_shop.py", TEST_RATES).write("requirements.txt", "?!")
    )
    settings = (
        f'[tool.mutweb]\nenv.WANTED = "{RATES}"\ninstall_command = """\n{{}}\nuv pip install $WANTED"""\n'
    )
    built(project.write("pyproject.toml", settings.format("pip --version")))
    with pytest.raises(BuildFailed, match="The install command failed") as error:
        built(project.write("pyproject.toml", settings.format("echo no compiler; false")))
    assert error.value.output == "no compiler"


def test_a_build_is_told_why_it_cannot_reach_a_private_index(sample, built, index):
    project = sample().write("requirements.txt", f"{RATES} @ {index.url}/{RATES}-1.0-py3-none-any.whl")
    with pytest.raises(BuildFailed, match=r"no private address, such as 127\.0\.0\.1"):
        built(project, UV_INDEX="")
    assert index.seen == []


def cache_in(folder, max_mb=100):
    return Cache(folder, "project", max_mb, lambda progress: None)


def test_jobs_that_want_one_entry_build_it_once(tmp_path):
    builders = []

    def make(content):
        builders.append(threading.get_ident())
        time.sleep(0.2)
        (content / "file").write_text("whole")

    def job(_):
        with cache_in(tmp_path) as cache:
            return (cache.made("key", make) / "file").read_text()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(job, range(4))) == ["whole"] * 4
    assert len(builders) == 1


def test_a_failed_build_leaves_nothing_to_reuse(tmp_path):
    def fail(content):
        (content / "half").touch()
        raise KeyboardInterrupt

    with cache_in(tmp_path) as cache:
        with pytest.raises(KeyboardInterrupt):
            cache.made("key", fail)
        assert os.listdir(cache.made("key", lambda content: (content / "whole").touch())) == ["whole"]


def test_the_least_recently_used_goes_first_but_none_in_use(tmp_path):
    def fill(content):
        (content / "file").write_bytes(bytes(900_000))
        time.sleep(0.02)

    with cache_in(tmp_path, 3) as running:
        running.made("held", fill)
        for key in ("a", "b", "a", "c"):
            with cache_in(tmp_path, 3) as cache:
                cache.made(key, fill)
    assert sorted(os.listdir(tmp_path / "project")) == ["a", "c", "held"]
