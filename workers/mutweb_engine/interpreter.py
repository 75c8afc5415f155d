"""Finds the Python that the project's tests run in."""

import os
import shutil
import sys
from pathlib import Path

from mutweb_engine.errors import UsageError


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
