"""Runs mutweb on two releases of each of a fixed list of packages, and keeps the reports."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks.changes import DEVELOPMENT, HELD_OUT, Change, python_for_tests
from benchmarks.searching import watch
from benchmarks.subjects import MUTWEB, WORK, Subject, environment_with
from mutweb_contract.findings import Finding
from mutweb_engine.effects import Effects
from mutweb_engine.request import RunRequest

REPORTS = WORK / "releases"
_TEST_REQUIREMENTS = [
    "pytest==9.2.0",
    "pytest-cov==7.1.0",
    "freezegun==1.5.5",
    "mock==5.2.0",
    "pytz==2025.2",
    "six==1.17.0",
]


#: Of the development packages with three changes, those among a random 57 whose runs took under 45 seconds.
_FOR_WEIGHTS = """
    affine aiosql alembic_git_revisions altcha argh async_generator awsiotpythonsdk canonicaljson
    case_converter csscompressor deepmerge dependency_groups esp_bool_parser eval_type_backport
    evalidate find_libpython fuzzywuzzy hyperframe interface_meta interval_search loop_rate_limiters
    matrix_common nocasedict pluginlib poyo pygeoif python_interface python_iso639 sensai_utils testpath
    typing_inspection utm vici zope_contenttype zope_sequencesort
"""


def _own_python() -> Path:
    return environment_with(_TEST_REQUIREMENTS, REPORTS / "venv")


@dataclass(frozen=True)
class Package:
    name: str
    earlier: str
    later: str
    #: Its results were not looked at while the features and the classifier were chosen.
    held_out: bool
    python: Callable[[], Path] = _own_python

    def findings(self, version: str) -> list[Finding]:
        report = REPORTS / f"{self.name}-{version}.json"
        if not report.exists():
            self._collect(version, report)
        return [Finding.from_json(each) for each in json.loads(report.read_text())["findings"]]

    def effects(self, findings: Sequence[Finding]) -> dict[str, Effects]:
        """By id. The run follows just these mutants of the later release, as that of a change does."""
        if not findings:
            return {}
        with tempfile.TemporaryDirectory() as scratch:
            folder = Subject(self.name, self.later, source="").unpack(Path(scratch))
            return watch(RunRequest(folder, python=str(self.python())), findings)

    def _collect(self, version: str, report: Path) -> None:
        subject, python = Subject(self.name, version, source=""), str(self.python())
        print(f"Running mutweb on {subject}", file=sys.stderr)
        options = ["--all", "--no-cache", "--sandbox", "--jobs", "1", "--python", python, "--json", "-"]
        with tempfile.TemporaryDirectory() as scratch:
            command = [MUTWEB, "run", str(subject.unpack(Path(scratch))), *options]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        REPORTS.mkdir(parents=True, exist_ok=True)
        report.write_text(done.stdout)


def _with_three_changes(changes: Sequence[Change], held_out: bool) -> list[Package]:
    """The release before the first change need not pass its tests, so it is not used."""
    chains = (list(own) for _, own in groupby(changes, key=lambda change: change.package))
    return [
        Package(chain[0].package, chain[0].later, chain[-1].later, held_out, python_for_tests)
        for chain in chains
        if len(chain) >= 3
    ]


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
#: The whole of i2 has 28,000 lines, and was not judged after 25 minutes.
FURTHER_PACKAGES = [each for each in _with_three_changes(HELD_OUT, held_out=True) if each.name != "i2"]
FOR_WEIGHTS = [
    package
    for package in _with_three_changes(DEVELOPMENT, held_out=False)
    if package.name in _FOR_WEIGHTS.split()
]
