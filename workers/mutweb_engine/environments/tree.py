"""The copy of a repository that a build runs in. The clone itself never meets a project's code."""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from mutweb_engine.project import is_left_out
from mutweb_engine.request import OnProgress, Progress
from mutweb_engine.sandbox import files

TREE = "tree"


def lay_out(root: Path, content: Path, on_progress: OnProgress) -> None:
    _overlay(root, content, on_progress)
    # Version numbers are often made from tags.
    if (root / ".git").is_dir():
        shutil.copytree(
            root / ".git", content / TREE / ".git", symlinks=True, ignore=shutil.ignore_patterns("lfs")
        )


def settle(root: Path, content: Path, allowed: Callable[[Path], bool], on_progress: OnProgress) -> None:
    """Keeps what the build added, and puts back what it changed: a mutant's lines must be the commit's."""
    _overlay(root, content, on_progress)
    files.remove(content, f"{TREE}/.git")
    files.remove_escapes(content / TREE, allowed)


def _overlay(root: Path, content: Path, on_progress: OnProgress) -> None:
    files.make_folder(content, TREE)
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not is_left_out(os.path.join(folder, name))]
        for path in (Path(folder, name) for name in folders + names if name != ".git"):
            on_progress(Progress("Copying the project"))
            name, mode = str(path.relative_to(root)), path.lstat().st_mode
            if stat.S_ISDIR(mode):
                files.make_folder(content / TREE, name)
            elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                # Not overwritten where it lies: the build may have given it a second name.
                files.remove(content / TREE, name)
                files.copy(root, content / TREE, name)
