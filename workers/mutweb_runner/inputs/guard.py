"""Keeps made-up inputs from acting on the world. It stops accidents; against malice there is the sandbox."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os
import random
import resource
import stat
import struct
import sys
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE, STOPPED_CLOCK, Trouble
from mutweb_runner.inputs import clocks, listings, scratch
from mutweb_runner.inputs.generators import states as generators  # noqa: F401  # Its released name.
from mutweb_runner.uses import LISTINGS

_EFFECTS = (
    *("subprocess.", "shutil.", "tempfile.", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn"),
    *("os.kill", "os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.link", "os.symlink"),
    *(
        "os.chmod",
        "os.chown",
        "os.chdir",
        "os.utime",
        "os.setxattr",
        "os.removexattr",
    ),
    *(
        "socket.connect",
        "socket.bind",
        "socket.send",
        "socket.get",
        "syslog.",
        "webbrowser.",
        "builtins.input",
    ),
    "_thread.start",
)
_SETTING_VARIABLES = ("os.putenv", "os.unsetenv")
_PATCHERS = ("_pytest.monkeypatch", "unittest.mock", "mock.mock")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_CHANCE = {"urandom", "getpid", "getrandom"}
#: These take a descriptor, and raise no audit event.
_BY_DESCRIPTOR = {"close", "closerange", "dup2", "read", "write", "lseek"}
#: Most calls are told by their name alone, which makes a careful run several times quicker.
_WATCHED = {*clocks.NAMES, *_CHANCE, *_BY_DESCRIPTOR, "random", "getrandbits", "seed", "getstate", "setstate"}
_MORE_MEMORY = 2**30

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _BENEATH, _NO_NEW_PRIVILEGES = 444, 445, 446, 1, 38
# In landlock(7): all rights to files but reading, and binding and connecting over TCP.
_FILE_RIGHTS, _WRITE, _TRUNCATE, _TCP_RIGHTS = 0x1FF3, 2, 1 << 14, 3


class Stopped(BaseException):
    """No Exception, so that the project's handlers let it through."""


class Guard:
    def __init__(self, has_scratch: bool = False) -> None:
        self.trouble: Trouble | None = None
        #: The dotted name by which each clock that was read can be patched. None stands for one that cannot.
        self.clocks: set[str | None] = set()
        self._seeded: list[random.Random] = []
        self._is_tidying = self._stops_a_clock = False
        if has_scratch:
            os.makedirs(scratch.HOME, exist_ok=True)
        sys.dont_write_bytecode = True
        nothing = os.open(os.devnull, os.O_RDWR)
        self._inherited = set(filter(_is_open, map(int, os.listdir("/proc/self/fd"))))
        _cut_connections(self._inherited, nothing)
        _lock_mapped_files()
        _deny_in_the_kernel(but=scratch.HOME if has_scratch else None)
        with open("/proc/self/statm") as sizes:
            mapped = int(sizes.read().split()[0]) * resource.getpagesize()
        written = scratch.MOST_BYTES if has_scratch else 0
        for kind, most in ((resource.RLIMIT_AS, mapped + _MORE_MEMORY), (resource.RLIMIT_FSIZE, written)):
            with contextlib.suppress(ValueError):
                resource.setrlimit(kind, (most, most))
        sys.addaudithook(self._audit)
        sys.argv = _CommandLine(self)

    def begin(self, script: str) -> None:
        self._stops_a_clock = bool(STOPPED_CLOCK.search(script))
        self.trouble, self.clocks, self._seeded = None, set(), []

    def stop(self, trouble: Trouble) -> None:
        self.trouble = self.trouble or trouble
        raise Stopped

    def new_scratch_folder(self) -> Path:
        self._is_tidying = True
        try:
            return scratch.emptied()
        finally:
            self._is_tidying = False

    def on_builtin(self, frame: FrameType, event: str, function: Any) -> None:
        """A profile function."""
        if event != "c_call" or function.__name__ not in _WATCHED:
            return
        if not any(
            part in frame.f_code.co_filename for part in ("/logging/", "/asyncio/", "/inputs/stopwatch.py")
        ):
            owner, home = getattr(function, "__self__", None), clocks.home_of(function)
            if clocks.is_read_by(function, frame) or (
                self._stops_a_clock and clocks.uses_the_time_zone(function)
            ):
                self.trouble = self.trouble or "clock"
                self.clocks.add(clocks.patchable_name(function, frame))
            elif self._is_unseeded(owner, function, frame) or (
                function.__name__ in _CHANCE and home == "posix" and not _names_a_new_object(frame)
            ):
                self.trouble = self.trouble or "random"
            elif home == "posix" and function.__name__ in _BY_DESCRIPTOR:
                self.trouble = self.trouble or "effects"

    def _is_unseeded(self, owner: Any, function: Any, frame: FrameType) -> bool:
        """Only the input itself can seed one. Whatever made one earlier, other tests draw from it too."""
        if not isinstance(owner, random.Random):
            return False
        if function.__name__ == "seed" and frame.f_locals.get("a", 0) is not None:
            self._seeded.append(owner)
        return owner is random.random.__self__ or owner not in self._seeded  # type: ignore[attr-defined]

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "open" and arguments[2] & _WRITING and arguments[0] != os.devnull
        is_making = writes or event == "os.mkdir"
        if self._is_tidying or (is_making and scratch.is_filled_by_the_input(arguments[0], sys._getframe(1))):
            return
        if (
            writes
            or event.startswith(_EFFECTS)
            or (event == "open" and self._is_foreign_descriptor(arguments[0]))
            or (event == "sqlite3.connect" and arguments[0] != ":memory:")
            or (event in LISTINGS and not listings.is_steady(arguments[0], sys._getframe(1)))
            or (event in _SETTING_VARIABLES and not _is_a_patch(sys._getframe(1)))
        ):
            self.stop("effects")

    def _is_foreign_descriptor(self, file: object) -> bool:
        """A number given for a path. Under pytest it would name, and then close, one of pytest's files."""
        return isinstance(file, int) and (file in self._inherited or not _is_open(file))


class _CommandLine(list):  # type: ignore[type-arg]
    """Stands for `sys.argv`, which in a test is pytest's. The program's name is not to be asserted."""

    def __init__(self, guard: Guard) -> None:
        super().__init__([SCRIPT_MODULE])
        self._guard = guard

    def __getitem__(self, index: Any) -> Any:
        if index != 0:
            self._note()
        return super().__getitem__(index)

    def __contains__(self, word: object) -> bool:
        self._note()
        return super().__contains__(word)

    def __iter__(self) -> Any:
        self._note()
        return super().__iter__()

    def __len__(self) -> int:
        self._note()
        return super().__len__()

    def _note(self) -> None:
        self._guard.trouble = self._guard.trouble or "argv"


def _is_open(descriptor: int) -> bool:
    return os.path.lexists(f"/proc/self/fd/{descriptor:d}")


def _is_a_patch(frame: FrameType) -> bool:
    """One that a test makes, and that is taken back."""
    modules = (each.f_globals.get("__name__") for each, _ in walk_stack(frame))
    return next(each for each in modules if each not in ("os", "collections.abc")) in _PATCHERS


def _names_a_new_object(frame: FrameType) -> bool:
    """A UUID that a constructor draws. The engine leaves out what differs between two runs."""
    caller = frame.f_back
    return frame.f_globals.get("__name__") == "uuid" and any(
        each and each.f_code.co_name in ("__init__", "__post_init__")
        for each in (caller, caller and caller.f_back)
    )


def _cut_connections(descriptors: set[int], nothing: int) -> None:
    """What was opened on import, such as a database connection, is out of the other guards' sight."""
    for descriptor in descriptors:
        with contextlib.suppress(OSError):
            if descriptor < 3 or stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.dup2(nothing, descriptor)


def _lock_mapped_files() -> None:
    """A write through a mapping that was made on import then ends the process, and spares the file."""
    with open("/proc/self/maps") as maps:
        shared = [line.split(maxsplit=5) for line in maps if " rw-s " in line]
    for span, *_, path in shared:
        if os.path.isfile(path.strip()):
            start, end = (int(address, 16) for address in span.split("-"))
            ctypes.CDLL(None).mprotect(ctypes.c_size_t(start), ctypes.c_size_t(end - start), mmap.PROT_READ)


def _deny_in_the_kernel(but: str | None) -> None:
    """For code in C, which raises no audit event. It does nothing before Linux 5.13."""
    libc = ctypes.CDLL(None)
    version = libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version > 0:
        to_files = _FILE_RIGHTS | _TRUNCATE * (version >= 3)
        rights = struct.pack("QQ", to_files, _TCP_RIGHTS * (version >= 4))
        ruleset = libc.syscall(_CREATE_RULESET, rights, ctypes.c_size_t(len(rights)), 0)
        for path, allowed in [
            (os.devnull, to_files & (_WRITE | _TRUNCATE)),
            *([(but, to_files)] if but else []),
        ]:
            opened = os.open(path, os.O_PATH)
            libc.syscall(_ADD_RULE, ruleset, _BENEATH, struct.pack("=Qi", allowed, opened), 0)
            os.close(opened)
        libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        libc.syscall(_RESTRICT_SELF, ruleset, 0)
        libc.close(ruleset)
