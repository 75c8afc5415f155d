"""Runs the engine on a sample project, and checks its verdicts with nothing but pytest."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mutweb_contract.findings import DETECTED, UNDETECTED
from mutweb_engine import pipeline
from mutweb_engine.code import analysis
from mutweb_engine.mutants import mutants_of
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings

PROJECTS = Path(__file__).parents[1] / "projects"
MUTWEB = Path(sys.executable).with_name("mutweb")
# A search ends at its first find, so a long limit costs time only where a test fails.
PATIENT = Settings(suggest_seconds=120)


class Sample:
    def __init__(self, folder, name):
        self.folder = folder
        self._wanted = []
        self.environment = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        self.environment["XDG_CACHE_HOME"] = str(folder.with_name(f"{folder.name}-cache"))
        folder.mkdir()
        if name:
            shutil.copytree(PROJECTS / name, folder, dirs_exist_ok=True)

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def slowed(self, seconds=0.05):
        return self.write("test_z_slow.py", f"import time\ndef test_slow(): time.sleep({seconds})\n")

    def with_plugins(self):
        del self.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
        # It is installed for this suite, and takes a second to import.
        self.environment["PYTEST_ADDOPTS"] = "-p no:schemathesis"
        return self

    def git(self, *arguments):
        identity = ["-c", "user.name=mutweb", "-c", "user.email=tests@mutweb.invalid"]
        environment = {**self.environment, "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *identity, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=environment, check=True, capture_output=True
        ).stdout

    def commit(self):
        self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self

    def only(self, *lines):
        """`run` then makes just the mutants that `find` gives for these lines, or pairs of its arguments."""
        self._wanted = [(each, "") if isinstance(each, str) else each for each in lines]
        return self

    def _is_wanted(self, mutant):
        at = mutant.lines[0] - 1
        original = (self.folder / mutant.path).read_text().splitlines()[at]
        mutated = _bare(mutant.content().decode().splitlines()[at])
        return any(mutated == line and part in original for line, part in self._wanted)

    def run(self, python=sys.executable, jobs=1, **options):
        request = RunRequest(
            self.folder, python=str(python), jobs=jobs, environment=self.environment, **options
        )
        with pytest.MonkeyPatch.context() as patches:
            if self._wanted:
                patches.setattr(
                    analysis, "mutants_of", lambda *given: [*filter(self._is_wanted, mutants_of(*given))]
                )
            self.report = pipeline.run(request)
        return self

    def search(self, lines, seconds):
        return self.only(*lines).run(suggest=True, settings=Settings(suggest_seconds=seconds))

    def found(self, mutated, seconds=PATIENT.suggest_seconds):
        return self.search([mutated], seconds).find(mutated)

    def command(self, *arguments):
        command = [MUTWEB, "run", self.folder, *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)

    def mutweb(self, *arguments, text=True, **variables):
        command, environment = [MUTWEB, *arguments], self.environment | variables
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=text)

    def find(self, mutated, original=""):
        """The one finding that turns a line into `mutated`; indentation and comments aside."""
        matches = [
            finding
            for finding in self.report.findings
            if finding.analysis == "code"
            and _bare(finding.mutated) == mutated
            and original in finding.original
        ]
        assert len(matches) == 1, [finding.mutated for finding in self.report.findings]
        return matches[0]

    def status(self, mutated, original=""):
        return self.find(mutated, original).status

    def notes(self):
        return {note.subject: note.message for note in self.report.notes}

    def mutated_file(self, finding):
        lines = re.split(r"\r\n|\r|\n", (self.folder / finding.path).read_text())
        assert "\n".join(lines[finding.line - 1 : finding.end_line]) == finding.original
        lines[finding.line - 1 : finding.end_line] = [finding.mutated]
        return "\n".join(lines)

    def assert_agrees_with_plain_pytest(self):
        judged = [finding for finding in self.report.findings if finding.status in DETECTED | UNDETECTED]
        assert judged
        for finding in judged:
            with tempfile.TemporaryDirectory() as scratch:
                copy = shutil.copytree(self.folder, Path(scratch, "copy"))
                (copy / finding.path).write_text(self.mutated_file(finding))
                command = [sys.executable, "-m", "pytest", "-xq", "--assert=plain", "--tb=no"]
                plain = subprocess.run(
                    command, cwd=copy, env=self.environment, capture_output=True, timeout=60
                )
            assert bool(plain.returncode) == (finding.status in DETECTED), finding


def _bare(line):
    return line.partition("  #")[0].strip()


def other_python(version, folder):
    """An environment with pytest on another version of Python, from PATH or pyenv."""
    python = folder / "bin/python"
    if not (folder / "bin/pytest").exists():
        pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
        found = [
            *pyenv.glob(f"versions/{version}.*/bin/python"),
            *filter(None, [shutil.which(f"python{version}")]),
        ]
        if not found:
            pytest.skip(f"Python {version} is not installed")
        subprocess.run([found[0], "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "pytest"], check=True, capture_output=True)
    return python
