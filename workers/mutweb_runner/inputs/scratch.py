"""The folder that stands for pytest's `tmp_path`. An input may fill it, and the project may only read it."""

from __future__ import annotations

import os
import shutil
import stat
from importlib import import_module
from pathlib import Path
from traceback import walk_stack
from types import FrameType

from mutweb_runner.inputs.naming import path_of
from mutweb_runner.startup import COPY, inside

#: In the copy, so that a value which holds its path is treated as one that holds the project's.
HOME = os.path.join(COPY, ".mutweb-scratch")
MOST_BYTES = 2**20
_FOLDER = os.path.join(HOME, "tmp_path")


def emptied() -> Path:
    # An input may have made a folder that nobody can open.
    for parent, names, _ in os.walk(_FOLDER):
        for name in names:
            os.chmod(os.path.join(parent, name), stat.S_IRWXU)
    shutil.rmtree(_FOLDER, ignore_errors=True)
    os.mkdir(_FOLDER)
    return Path(_FOLDER)


def fixtures(folder: Path, body: str) -> dict[str, object]:
    """pytest brings `py`. A project may have its own, so it is imported only when needed."""
    legacy = {"tmpdir": import_module("py").path.local(folder)} if "tmpdir" in body else {}
    return {"tmp_path": folder, **legacy}


def holds(path: object) -> bool:
    return isinstance(path, (str, os.PathLike)) and inside(os.path.realpath(path), _FOLDER)


def is_filled_by_the_input(path: object, frame: FrameType) -> bool:
    """Whether this write goes there, with none of the project's code on the way to it."""
    return holds(path) and not any(path_of(each.f_code.co_filename) for each, _ in walk_stack(frame))
