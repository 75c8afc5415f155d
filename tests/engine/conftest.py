import subprocess
import sys

import pytest
from filelock import FileLock

from tests.engine.harness import Sample, other_python


@pytest.fixture
def sample(tmp_path):
    """Copies a project from tests/projects, or starts an empty one."""
    return lambda name=None: Sample(tmp_path / "project", name)


@pytest.fixture(params=["quick suite", "slow suite"])
def either_suite(request, sample):
    """A quick suite is simply run whole; beside a slow test, mutweb has to choose among the tests."""
    return lambda name: sample(name).slowed() if request.param == "slow suite" else sample(name)


@pytest.fixture
def bare_python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    return tmp_path / "venv/bin/python"


@pytest.fixture
def own_python(bare_python):
    """An environment to install into, which borrows pytest and setuptools from this one."""
    site_packages = next(bare_python.parents[1].glob("lib/*/site-packages"))
    (site_packages / "borrowed.pth").write_text("\n".join(each for each in sys.path if "-packages" in each))
    return bare_python


@pytest.fixture(scope="session")
def python_of(request):
    def python(version):
        folder = request.config.cache.mkdir(f"python{version}")
        with FileLock(f"{folder}.lock"):
            return other_python(version, folder)

    return python
