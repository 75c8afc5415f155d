"""Finds the Python that the project's tests run in."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mutweb_engine.errors import CouldNotMeasure, UsageError

_PROBE_SECONDS = 60
# An editable install that works through a finder is on no path entry, but its record names its folder.
# An installed package may be a link. Those in a work tree are not followed: a commit can put them there.
_PROBE = """
import glob, json, os, sys
from urllib.parse import unquote, urlsplit
paths = [sys.executable, sys.prefix, sys.base_prefix, sys.base_exec_prefix] + sys.path[1:]
for entry in sys.path[1:]:
    if entry.endswith("-packages"):
        paths += sorted(filter(os.path.islink, glob.glob(os.path.join(glob.escape(entry), "*"))))
    for name in glob.glob(os.path.join(glob.escape(entry), "*.dist-info", "direct_url.json")):
        with open(name, "rb") as file:
            record = json.load(file)
        if record.get("dir_info", {}).get("editable"):
            paths.append(unquote(urlsplit(record["url"]).path))
print()
print(json.dumps(["%d.%d.%d" % sys.version_info[:3], paths]))
"""


class Interpreter(NamedTuple):
    executable: str
    version: str
    #: All that it loads code from.
    paths: tuple[Path, ...]


def find_interpreter(given: str | None, directory: Path) -> str:
    """An absolute path. Links are not followed: that would step out of a virtual environment."""
    if given is None:
        environments = [directory / ".venv", directory / "venv"]
        if active := os.environ.get("VIRTUAL_ENV"):
            environments.append(Path(active))
        found = (shutil.which(environment / "bin" / "python") for environment in environments)
        return os.path.abspath(next(filter(None, found), sys.executable))
    path = os.path.expanduser(given)
    executable = shutil.which(path) or shutil.which(os.path.join(path, "bin", "python"))
    if executable is None:
        raise UsageError(
            f"There is no Python interpreter at {given!r}.",
            "Name the project's interpreter, such as .venv/bin/python.",
        )
    return os.path.abspath(executable)


def import_path(environment: Mapping[str, str]) -> list[str]:
    """PYTHONPATH's folders, absolute, since the interpreter starts in another folder."""
    return [os.path.abspath(path) for path in environment.get("PYTHONPATH", "").split(os.pathsep) if path]


def inspect_interpreter(
    executable: str, environment: Mapping[str, str], *, bare: bool = False
) -> Interpreter:
    """Runs it with no sandbox, so it must be an administrator's and not one that a project built.

    `bare` leaves out what is installed in it.
    """
    output = ""
    try:
        command = [executable, *(["-S"] if bare else []), "-c", _PROBE]
        done = subprocess.run(
            command, cwd="/", env=environment, capture_output=True, timeout=_PROBE_SECONDS, check=False
        )
        output = done.stderr.decode(errors="replace")
        version, paths = json.loads(done.stdout.strip().rpartition(b"\n")[2])
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise CouldNotMeasure(
            f"{executable} does not run as Python 3.", "Name a working Python interpreter.", output
        ) from error
    # Not the name that was given, which may be a launcher such as pyenv's.
    return Interpreter(paths[0], version, tuple(map(Path, dict.fromkeys(paths))))
