"""Turns a project's own test command into arguments for pytest, which is what the runner drives."""

import re
import shlex
from pathlib import Path

from mutweb_engine.sandbox import files
from mutweb_engine.settings import Settings

_PYTEST = re.compile(
    r"""\s* ((uv|poetry|pdm|pipenv) \s+ run \s+)?
    (python[\d.]* \s+ -m \s+)? (coverage \s+ run \s+ -m \s+)?
    py\.?test (?P<arguments> \s .*)?""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
_SHELL_SYNTAX = re.compile(r"""[|&;<>()$`*?~#\\\n'"]""")
_STAGED_NAME = "mutweb_test_command.py"
_STAGED_TEST = """\
import subprocess


def test_command():
    done = subprocess.run({command!a}, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    last_lines = " ".join(done.stdout[-2000:].decode(errors="replace").strip().splitlines()[-3:])
    assert done.returncode == 0, f"the test command ended with status {{done.returncode}}: {{last_lines}}"
"""


def pytest_arguments(settings: Settings) -> list[str]:
    own = _as_pytest(settings.test_command or "pytest")
    if own is None:
        return ["-c", "/dev/null", "--rootdir=.", "--noconftest", "-p", "no:django", _STAGED_NAME]
    return [*own, *settings.pytest_args]


def stage(settings: Settings, folder: Path) -> None:
    """Any other command becomes one test, whose children are traced and see the mutant."""
    if _as_pytest(settings.test_command or "pytest") is None:
        files.remove(folder, _STAGED_NAME)
        (folder / _STAGED_NAME).write_text(_STAGED_TEST.format(command=settings.test_command))


def _as_pytest(command: str) -> list[str] | None:
    match = _PYTEST.fullmatch(command.strip())
    if not match or _SHELL_SYNTAX.search(_QUOTED.sub("", command.strip())):
        return None
    return shlex.split(match["arguments"] or "")
