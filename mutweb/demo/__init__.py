"""Builds the demo: a real git repository, with one change on a branch."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

_FILES = Path(__file__).parent
_AUTHOR = ("-c", "user.name=mutweb demo", "-c", "user.email=demo@mutweb.invalid")


@dataclass(frozen=True)
class DemoChange:
    repository: Path
    base: str
    head: str
    title: str


def build_repository(destination: Path) -> DemoChange:
    """Replaces whatever is at `destination`."""
    change = DemoChange(destination, "main", "bulk-discounts", "Add bulk discounts and favour letters")
    shutil.rmtree(destination, ignore_errors=True)
    destination.mkdir(parents=True)
    _git(destination, "init", f"--initial-branch={change.base}")
    _commit(destination, "base", "Price and sort parcels")
    _git(destination, "switch", "--create", change.head)
    _commit(destination, "change", change.title)
    return change


def _commit(repository: Path, folder: str, message: str) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(_FILES / folder, repository, dirs_exist_ok=True, ignore=ignore, copy_function=shutil.copy)
    _git(repository, "add", "--all")
    _git(repository, "commit", "--message", message)


def _git(repository: Path, *arguments: str) -> None:
    # The user's own settings might sign commits or run hooks.
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(
        ["git", *_AUTHOR, *arguments], cwd=repository, env=environment, check=True, capture_output=True
    )
