"""The packages that mutweb is measured on, and an interpreter that can run their tests."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.utils import canonicalize_name
from pypi_simple import PYPI_SIMPLE_ENDPOINT, PyPISimple

from mutweb_engine.catalog import RULES

WORK = Path(__file__).parent / ".work"
MUTWEB = str(Path(sys.executable).with_name("mutweb"))
PEERS = ["mutmut==3.10.0", "irradiate==0.4.3", "moonbuggy==0.2.0", "fest-mutate==0.1.3", "cosmic-ray==8.9.0"]
_TOOLS = ["pytest==9.2.0", "pytest-cov==7.1.0"]


@dataclass(frozen=True)
class Subject:
    name: str
    version: str
    source: str
    #: Files that the tests read, which mutmut must be told to copy.
    extras: tuple[str, ...] = ()
    #: mutmut's default is "fork"; a suite that cannot run twice in one process needs "forkserver".
    isolation: str = "fork"
    #: What that server imports in place of collecting the tests, where mutants must not share a collection.
    preloaded: tuple[str, ...] = ()
    tests: str = "tests"
    #: What a peer, by its name, must pass to pytest before it can run this suite.
    pytest_options: dict[str, list[str]] = field(default_factory=dict, compare=False)
    #: What its tests need besides pytest.
    requirements: tuple[str, ...] = ()
    #: For tools with one fixed limit: about four plain runs.
    hangs_after_seconds: int = 3

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def archive(self) -> Path:
        return WORK / f"{self.name}-{self.version}.tar.gz"

    def unpack(self, destination: Path) -> Path:
        """A new copy of the source distribution, with no cache of any kind."""
        if not (archive := self.archive).exists():
            self._download(archive)
        destination.mkdir(parents=True, exist_ok=True)
        # Before Python 3.11.4, as in Debian 12, tarfile cannot keep an archive inside its destination.
        extract = ["tar", "--no-same-owner", "-xvf", str(archive), "-C", str(destination)]
        return destination / subprocess.check_output(extract, text=True).partition("/")[0]

    def python(self, more: Sequence[str] = (), interpreter: str = sys.executable) -> Path:
        """Can run its tests. A subject's plugins would slow the others, so it has them to itself."""
        name = ("peers" if more else "venv") + (f"-{self.name}" if self.requirements else "")
        return environment_with([*_TOOLS, *self.requirements, *more], WORK / name, interpreter)

    def _download(self, archive: Path) -> None:
        """`pip download` would build the release, which fails for many old ones."""
        name = canonicalize_name(archive.name)
        with package_index() as index:
            files = {
                canonicalize_name(file.filename): file for file in index.get_project_page(self.name).packages
            }
            if name not in files:
                sys.exit(f"The package index has no source distribution of {self}.")
            index.download_package(files[name], archive)


SUBJECTS = [
    Subject("cachetools", "6.2.1", "src/cachetools"),
    Subject("isodate", "0.7.2", "src/isodate"),
    Subject(
        "semver",
        "3.0.4",
        "src/semver",
        ("docs", ".pytest.ini"),
        "forkserver",
        # The project's own options, less those for coverage, which clash with moonbuggy's.
        pytest_options={
            "moonbuggy": [
                "--override-ini=addopts=--import-mode=importlib --doctest-glob=*.rst --doctest-modules"
            ]
        },
    ),
    Subject("inflection", "0.5.1", "inflection", ("test_inflection.py",)),
    Subject("rfc3986", "2.0.0", "src/rfc3986", hangs_after_seconds=12),
    Subject(
        "django_dirtyfields",
        "1.9.9",
        "src/dirtyfields",
        # Its settings make a folder for uploads, and a test fails if that was used before.
        isolation="forkserver",
        preloaded=("django.db.models", "django.test", "django.db.backends.sqlite3.base"),
        # Its workers get a PYTHONPATH without the project's root, where the settings are.
        pytest_options={"irradiate": ["--override-ini=pythonpath=."]},
        requirements=("django==5.2.7", "pytest-django==4.11.1", "jsonfield==3.2.0"),
        hangs_after_seconds=6,
    ),
    Subject(
        "pytorch_warmup",
        "0.2.0",
        "pytorch_warmup",
        tests="test",
        requirements=("torch==2.13.0",),
        hangs_after_seconds=20,
    ),
]


def chosen(names: list[str]) -> list[Subject]:
    unknown = set(names) - {subject.name for subject in SUBJECTS}
    if unknown:
        sys.exit(f"No such subject: {', '.join(sorted(unknown))}")
    return [subject for subject in SUBJECTS if not names or subject.name in names]


def turn_rules_off(folder: Path, keep: Sequence[str] = ("pragma", "logging", "metadata")) -> None:
    """Most rules spare costly survivors, which would flatter mutweb beside a tool that has none."""
    with (folder / "pyproject.toml").open("a") as settings:
        settings.write(f"\n[tool.mutweb]\nrules_off = {[name for name in RULES if name not in keep]}\n")


def package_index() -> PyPISimple:
    return PyPISimple(os.environ.get("PIP_INDEX_URL", PYPI_SIMPLE_ENDPOINT))


def confined(writable: Path) -> list[str]:
    """The start of a command that has no network, and writes nowhere else."""
    system = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    return ["bwrap", *system, "--unshare-all", "--die-with-parent", "--bind", str(writable), str(writable)]


def project_python() -> Path:
    return environment_with(_TOOLS, WORK / "venv")


def environment_with(requirements: list[str], folder: Path, python: str = sys.executable) -> Path:
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text().split() != requirements:
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text("\n".join(requirements))
    return folder / "bin" / "python"
