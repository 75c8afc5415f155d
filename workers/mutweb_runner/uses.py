"""Notes the files, programs and servers that tests use, so that a verdict can be reused while they stay."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from mutweb_runner.startup import COPY, STAGE, inside

_CO_OPTIMIZED = 1
_SPAWNS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"}
LISTINGS = ("os.listdir", "os.scandir")
_AUDITED = {*LISTINGS, "open", "exec", "import", "sqlite3.connect", "socket.connect", *_SPAWNS}
_SOURCE_READERS = ("<frozen ", "/importlib/", "/tokenize.py", "/linecache.py")
# `surroundings` covers all that is installed; the rest differs from run to run and means nothing.
_PASSED_OVER = (os.path.dirname(os.__file__) + "/", os.path.dirname(STAGE) + "/", "/proc/", "/sys/", "/dev/")
_WORDS_OF_A_COMMAND = 50


def first_line_of(code: CodeType) -> int:
    """0 for the body of a module or a class."""
    return code.co_firstlineno if code.co_flags & _CO_OPTIMIZED else 0


class Uses:
    def __init__(self, record: Callable[[str, str, int], None], on_project_code: Callable[[], None]) -> None:
        self._record = record
        self._on_project_code = on_project_code
        self._installed = tuple(f"{entry}/" for entry in sys.path if entry.endswith("-packages"))
        sys.addaudithook(self._audit)

    def noting_calls(self, filename: str) -> Callable[[FrameType], None] | None:
        """What to call with each frame of this file."""
        if filename.startswith("<doctest"):
            self._record("unbounded", "*", 0)
        real = filename if filename.startswith("<") else os.path.realpath(filename)
        if not inside(real, COPY):
            return None
        path, record = real[len(COPY) + 1 :], self._record

        def on_call(frame: FrameType) -> None:
            record("called", path, first_line_of(frame.f_code))

        return on_call

    def note_source_read(self, filename: str, line: int, by_compiler: bool) -> None:
        """Of the function at this line, or with 0 of the whole file."""
        real = os.path.realpath(filename)
        if not filename.startswith("<") and inside(real, COPY):
            self._record("called" if line else "read", real[len(COPY) + 1 :], line)
            if by_compiler:
                self._record("compiled", "*", 0)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _AUDITED:
            try:
                self._note(event, args, sys._getframe().f_back)
            except Exception:  # A test may have replaced what this calls, and must not fail for it.
                self._record("unknown", "*", 0)

    def _note(self, event: str, args: tuple[Any, ...], caller: FrameType | None) -> None:
        if event == "open":
            loads_source = caller and any(part in caller.f_code.co_filename for part in _SOURCE_READERS)
            if not args[2] & os.O_WRONLY and not (loads_source and str(args[0]).endswith((".py", ".pyc"))):
                self._read(args[0])
        elif event in LISTINGS:
            if _is_asked_by_the_project(caller):
                self._read(args[0] or ".", ending="/")
        elif event == "exec":
            self._ran(getattr(args[0], "co_filename", "<"))
        elif event in ("import", "sqlite3.connect"):
            self._read(args[event == "import"])
        elif event == "socket.connect":
            self._record("unknown", "*", 0)
        elif not _is_a_library_loading(caller):
            self._record("unbounded", "*", 0)
            for word in re.findall(r"[\w./+-]+", str(args[:2]))[:_WORDS_OF_A_COMMAND]:
                self._read(shutil.which(word) or word)

    def _ran(self, filename: str) -> None:
        if not filename.startswith(("<", *self._installed)):
            real = os.path.realpath(filename)
            if inside(real, COPY):
                self._record("called", real[len(COPY) + 1 :], 0)
                self._on_project_code()
            else:
                self._read(real)

    def _read(self, file: Any, ending: str = "") -> None:
        if file and not isinstance(file, int) and not os.fsdecode(file).startswith(self._installed):
            real = os.path.realpath(os.fsdecode(file))
            if inside(real, COPY):
                self._record("read", real[len(COPY) + 1 :] or ".", 0)
            elif "-packages/" in real or not (real + ending).startswith(_PASSED_OVER):
                self._record("read", real + ending, 0)


def _is_asked_by_the_project(frame: FrameType | None) -> bool:
    """Importing and pytest list folders too, but what they find there shows in other ways."""
    while frame and not inside(frame.f_code.co_filename, COPY):
        if any(
            part in frame.f_code.co_filename for part in ("<frozen importlib", "/_pytest/", "/mutweb_runner/")
        ):
            return False
        frame = frame.f_back
    return frame is not None


def _is_a_library_loading(frame: FrameType | None) -> bool:
    """Libraries ask the system about itself as they are imported, which has no bearing on the project."""
    while frame and not inside(frame.f_code.co_filename, COPY):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
