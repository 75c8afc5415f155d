"""Builds the demo: a real git repository, with a short history and one change on a branch."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

_FILES = Path(__file__).parent
_AUTHOR = ("-c", "user.name=mutweb demo", "-c", "user.email=demo@mutweb.invalid")
#: Each commit's age in days, its message, and the files that it lays over the last one.
_HISTORY = [
    (35, "Price parcels", ["base/parcels/__init__.py", "base/parcels/pricing.py", "history/prices"]),
    (27, "Test orders and empty parcels (#1)", ["base/tests"]),
    (20, "Check tracking numbers (#2)", ["history/tracking"]),
    (16, "Test the check digit (#3)", ["history/check_digit"]),
    (9, "Add delivery zones (#4)", ["history/zones"]),
    (2, "Price and sort parcels (#5)", ["base"]),
]


@dataclass(frozen=True)
class DemoChange:
    repository: Path
    base: str
    head: str
    title: str
    #: The base's commits, oldest first.
    history: Sequence[str] = ()


def build_repository(destination: Path) -> DemoChange:
    """Replaces whatever is at `destination`."""
    base, head, title = "main", "bulk-discounts", "Add bulk discounts and favour letters"
    shutil.rmtree(destination, ignore_errors=True)
    destination.mkdir(parents=True)
    _git(destination, "init", f"--initial-branch={base}")
    history = [_commit(destination, *each) for each in _HISTORY]
    _git(destination, "switch", "--create", head)
    _commit(destination, 0, title, ["change"])
    return DemoChange(destination, base, head, title, history)


def _commit(repository: Path, days_ago: int, message: str, layers: Sequence[str]) -> str:
    for layer in map(Path, layers):
        root = _FILES.joinpath(*layer.parts[: 2 if layer.parts[0] == "history" else 1])
        for file in [_FILES / layer, *(_FILES / layer).rglob("*")]:
            if file.is_file() and "__pycache__" not in file.parts:
                copy = repository / file.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
    date = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat(timespec="seconds")
    _git(repository, "add", "--all")
    _git(repository, "commit", "--message", message, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
    return _git(repository, "rev-parse", "HEAD").strip()


def _git(repository: Path, *arguments: str, **variables: str) -> str:
    # The user's own settings might sign commits or run hooks.
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, **variables}
    return subprocess.run(
        ["git", *_AUTHOR, *arguments],
        cwd=repository,
        env=environment,
        check=True,
        capture_output=True,
        text=True,
    ).stdout
