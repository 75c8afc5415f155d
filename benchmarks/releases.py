"""Runs mutweb on two releases of each of a fixed list of packages, and keeps the reports."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.subjects import MUTWEB, WORK, Subject, environment_with
from mutweb_contract.findings import Finding

REPORTS = WORK / "releases"
_TEST_REQUIREMENTS = [
    "pytest==9.2.0",
    "pytest-cov==7.1.0",
    "freezegun==1.5.5",
    "mock==5.2.0",
    "pytz==2025.2",
    "six==1.17.0",
]


@dataclass(frozen=True)
class Package:
    name: str
    earlier: str
    later: str
    #: Its results were not looked at while the features and the classifier were chosen.
    held_out: bool

    def findings(self, version: str) -> list[Finding]:
        report = REPORTS / f"{self.name}-{version}.json"
        if not report.exists():
            _collect(Subject(self.name, version, source=""), report)
        return [Finding.from_json(each) for each in json.loads(report.read_text())["findings"]]


PACKAGES = [
    Package("cachetools", "4.2.4", "6.2.1", held_out=False),
    Package("schema", "0.6.8", "0.7.7", held_out=False),
    Package("semver", "2.10.0", "3.0.4", held_out=False),
    Package("parse", "1.12.1", "1.20.2", held_out=False),
    Package("h11", "0.9.0", "0.16.0", held_out=True),
    Package("itsdangerous", "1.1.0", "2.2.0", held_out=True),
    Package("schedule", "0.6.0", "1.2.2", held_out=True),
    Package("toolz", "0.9.0", "1.0.0", held_out=True),
]


def _collect(subject: Subject, report: Path) -> None:
    print(f"Running mutweb on {subject}", file=sys.stderr)
    python = environment_with(_TEST_REQUIREMENTS, REPORTS / "venv")
    options = ["--all", "--no-cache", "--sandbox", "--jobs", "1", "--python", str(python), "--json", "-"]
    with tempfile.TemporaryDirectory() as scratch:
        command = [MUTWEB, "run", str(subject.unpack(Path(scratch))), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    report.write_text(done.stdout)
