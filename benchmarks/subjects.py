"""The packages that mutweb is measured on, and an interpreter that can run their tests."""

import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

WORK = Path(__file__).parent / ".work"
MUTWEB = str(Path(sys.executable).with_name("mutweb"))
_TOOLS = ["pytest==9.2.0", "pytest-cov==7.1.0", "mutmut==3.10.0"]


@dataclass(frozen=True)
class Subject:
    name: str
    version: str
    source: str
    #: Files that the tests read, which mutmut must be told to copy.
    extras: tuple[str, ...] = ()
    #: mutmut's default is "fork"; a suite that cannot run twice in one process needs "forkserver".
    isolation: str = "fork"

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def unpack(self, destination: Path) -> Path:
        """A new copy of the source distribution, with no cache of any kind."""
        folder = f"{self.name}-{self.version}"
        archive = WORK / f"{folder}.tar.gz"
        if not archive.exists():
            options = ["--quiet", "--no-deps", "--no-binary", self.name, "--dest", str(WORK)]
            requirement = f"{self.name}=={self.version}"
            subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
        with tarfile.open(archive) as files:
            files.extractall(destination, filter="data")
        return destination / folder


SUBJECTS = [
    Subject("cachetools", "6.2.1", "src/cachetools"),
    Subject("isodate", "0.7.2", "src/isodate"),
    Subject("semver", "3.0.4", "src/semver", ("docs", ".pytest.ini"), "forkserver"),
    Subject("inflection", "0.5.1", "inflection", ("test_inflection.py",)),
]


def chosen(names: list[str]) -> list[Subject]:
    unknown = set(names) - {subject.name for subject in SUBJECTS}
    if unknown:
        sys.exit(f"No such subject: {', '.join(sorted(unknown))}")
    return [subject for subject in SUBJECTS if not names or subject.name in names]


def project_python() -> Path:
    """Both tools run the tests in this one environment."""
    environment = WORK / "venv"
    installed = environment / "installed.txt"
    if not installed.exists() or installed.read_text().split() != _TOOLS:
        shutil.rmtree(environment, ignore_errors=True)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin" / "pip", "install", "--quiet", *_TOOLS], check=True)
        installed.write_text("\n".join(_TOOLS))
    return environment / "bin" / "python"
