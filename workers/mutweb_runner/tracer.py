"""Records which lines of the mutated files run, in this process, its threads and its children."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from dis import findlinestarts
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from mutweb_contract.messages import Trace
from mutweb_runner import kernel_caches
from mutweb_runner.children import interpreter_flags
from mutweb_runner.startup import COPY, ORIGINAL, inside
from mutweb_runner.stepping import Tracing, Wishes, stepper
from mutweb_runner.uses import Uses

#: What happened: a kind (a field of Trace), a path and a line.
Event = tuple[str, str, int]

# These read a function's source or bytecode and run their own translation of it.
_COMPILERS = (
    "/torch/jit/frontend.py",
    "/torch/_dynamo/symbolic_convert.py",
    "/numba/core/bytecode.py",
    "/triton/runtime/jit.py",
)
_INCIDENTAL_READERS = ("<frozen ", "/importlib/", "/tokenize.py", "/linecache.py", "/_pytest/")
_SPAWNS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty", "os.exec"}
_FILE_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect"}
_AUDITED = {"exec", "open", "socket.bind", *_SPAWNS, *_FILE_CHANGES}

# Bound now, since tests patch them.
_open, _fstat, _write, _close = os.open, os.fstat, os.write, os.close


class Tracer:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "traced.json"), "rb") as listing:
            self._targets = {os.path.join(COPY, path): path for path in json.load(listing)}
        self._basenames = {os.path.basename(path) for path in self._targets}
        self._scratch = folder
        self._log_path = os.path.join(folder, "children.log")
        self._log = os.open(self._log_path, os.O_RDWR | os.O_APPEND | os.O_CREAT)
        self._log_stat = os.fstat(self._log)
        self._log_read = 0
        self._events: set[Event] = set()
        self._stepper = stepper(self._wishes_for)
        self._tracing = False
        #: How the name of the running test's tmp_path begins.
        self.own_folder = ""
        # A child may be killed at any moment, so it writes each event at once.
        self._is_child = True
        self._uses = Uses(self._record, self.trace_lines) if "MUTWEB_USES" in os.environ else None

    def start(self) -> None:
        sys.addaudithook(self._audit)
        os.register_at_fork(after_in_child=self._forked)

    def trace_lines(self) -> None:
        """Put off until the first traced file loads, since tracing makes pytest's start twice as slow."""
        if not self._tracing:
            self._tracing = True
            self._stepper.start()

    def lead(self) -> None:
        """This is the process that runs pytest: keep events in memory, and gather the children's."""
        self._events |= self._logged()
        self._is_child = False

    def take(self) -> set[Event]:
        """What happened since the last call."""
        events = self._events.copy()
        self._events -= events
        events |= (of_children := self._logged())
        if of_children and self._uses:  # No footprint follows a child, which a mutant may send anywhere.
            events.add(("unbounded", "*", 0))
        if self._tracing and self._stepper.end_stretch():
            events.add(("blind", "", 0))
        return events

    def _logged(self) -> set[Event]:
        written = os.pread(self._log, os.fstat(self._log).st_size - self._log_read, self._log_read)
        self._log_read += len(written)
        return {tuple(json.loads(line)) for line in written.splitlines()}

    def _record(self, kind: str, path: str = "", line: int = 0) -> None:
        event = (kind, path, line)
        if event not in self._events:
            self._events.add(event)
            if self._is_child:
                self._append(json.dumps(event).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        if self._holds_the_log():
            _write(self._log, line)
        else:  # Not kept open: the child may count on getting the lowest numbers.
            log = _open(self._log_path, os.O_WRONLY | os.O_APPEND)
            _write(log, line)
            _close(log)

    def _holds_the_log(self) -> bool:
        """A daemon closes every file, and its own files then get the same numbers."""
        try:
            return os.path.samestat(_fstat(self._log), self._log_stat)
        except OSError:
            return False

    def _forked(self) -> None:
        self._is_child = True
        self._events.clear()

    def _wishes_for(self, filename: str) -> Wishes:
        on_call = self._uses.noting_calls(filename) if self._uses else None
        if filename.endswith(_COMPILERS):
            return Wishes(self._on_compiler_call)
        if filename.endswith("/torch/autograd/__init__.py") and isinstance(self._stepper, Tracing):
            return Wishes(_keep_backward_on_this_thread)
        if filename.endswith("/inspect.py") and not inside(filename, COPY):
            return Wishes(self._on_inspect_call)
        if not (path := self._target_of(filename)):
            return Wishes(on_call)
        events, record = self._events, self._record

        def on_line(line: int) -> None:
            if ("lines", path, line) not in events:
                record("lines", path, line)

        return Wishes(on_call, on_line)

    def _target_of(self, filename: str) -> str | None:
        """Also notes a stray copy."""
        if filename.startswith("<"):
            return None
        real = os.path.realpath(filename)
        maybe_ours = inside(real, ORIGINAL) or "-packages/" in real
        if maybe_ours and not inside(real, COPY) and os.path.basename(real) in self._basenames:
            self._record("strays", real)
        return self._targets.get(real)

    def _on_inspect_call(self, frame: FrameType) -> None:
        if frame.f_code.co_name == "getsourcelines":
            subject = frame.f_locals["object"]
            if issubclass(type(subject), type):
                subject = sys.modules.get(subject.__module__)
            if type(subject) is ModuleType:
                self._record_whole_file(filename := getattr(subject, "__file__", None) or "<none>")
                if self._uses:
                    self._uses.note_source_read(filename, 0, by_compiler=False)
            self._record_arguments(frame, by_compiler=False)

    def _on_compiler_call(self, frame: FrameType) -> None:
        self._record_arguments(frame, by_compiler=True)

    def _record_arguments(self, frame: FrameType, by_compiler: bool) -> None:
        for code in _code_among(list(frame.f_locals.values())):
            self._record_code(code)
            if self._uses:
                self._uses.note_source_read(code.co_filename, code.co_firstlineno, by_compiler)

    def _record_code(self, code: CodeType) -> None:
        if path := self._targets.get(os.path.realpath(code.co_filename)):
            for _, line in findlinestarts(code):
                self._record("introspected", path, line or code.co_firstlineno)
            for constant in code.co_consts:
                if isinstance(constant, CodeType):
                    self._record_code(constant)

    def _record_whole_file(self, filename: str) -> None:
        if path := self._targets.get(os.path.realpath(filename)):
            self._record("introspected", path, 0)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in _AUDITED:
            return
        if event == "exec":
            filename = getattr(args[0], "co_filename", "")
            if os.path.basename(filename) in self._basenames and self._target_of(filename):
                self.trace_lines()
        elif event == "open":
            if args[2] & (os.O_WRONLY | os.O_RDWR):
                self._on_write(args[0])
                # Only a file counts: torch makes the empty folder for any optimiser.
                if str(args[0]).startswith(kernel_caches.folder_in(self._scratch)):
                    self._record("fills_kernel_cache")
            elif isinstance(args[0], (str, os.PathLike)) and str(args[0]).endswith(".py"):
                # With no frame, the interpreter is opening the script that it is to run.
                reader = sys._getframe().f_back
                if reader and not any(part in reader.f_code.co_filename for part in _INCIDENTAL_READERS):
                    self._record_whole_file(str(args[0]))
        elif event in _FILE_CHANGES:
            relative_to_descriptor = event != "os.truncate" and isinstance(args[-1], int) and args[-1] >= 0
            if not relative_to_descriptor:
                self._on_write(args[0])
        elif event in _SPAWNS:
            self._record("side_effects")
            command = args[1] if event == "subprocess.Popen" else args[0] if event == "os.system" else None
            # Such a child starts without our hook.
            if "-S" in interpreter_flags(command) or re.search("PYTHONPATH=|env -i", str(command)):
                self._record("blind")
        elif event == "socket.bind" and isinstance(args[1], tuple) and args[1][1]:
            self._record("outside")

    def _on_write(self, file: Any) -> None:
        if isinstance(file, int) or ":memory:" in str(file) or "mode=memory" in str(file) or not file:
            return
        path = os.path.realpath(os.fsdecode(file))
        harmless = "/__pycache__" in path or path.startswith(("/dev/", "/proc/"))
        # A test's own tmp_path is seen by no other; a folder from tmp_path_factory may be.
        temporary = os.path.join(self._scratch, "tmp_path", "")
        if path.startswith(temporary) and not path.startswith(temporary + self.own_folder):
            self._record("side_effects")
        elif not harmless and not inside(path, self._scratch):
            self._record("side_effects")
            if not inside(path, os.path.dirname(COPY)):
                self._record("outside")


def _keep_backward_on_this_thread(frame: FrameType) -> None:
    """torch runs a GPU's backward pass on a thread of its own, which `sys.settrace` does not reach."""
    switch = frame.f_globals.get("set_multithreading_enabled")
    if switch and frame.f_code.co_name in ("backward", "grad"):
        switch(False)


def _code_among(values: list[Any]) -> Iterator[CodeType]:
    for value in values:
        if type(value) is MethodType:
            value = value.__func__
        while type(value) is FunctionType:
            yield value.__code__
            value = vars(value).get("__wrapped__")
        if type(value) is CodeType:
            yield value


def summarise(events: set[Event]) -> Trace:
    trace = Trace()
    for kind, path, line in events:
        if kind in ("lines", "introspected", "called"):
            getattr(trace, kind).setdefault(path, []).append(line)
        elif kind in ("strays", "read"):
            getattr(trace, kind).append(path)
        else:
            setattr(trace, kind, True)
    return trace


_tracer: Tracer | None = None


def start() -> Tracer:
    """This process's tracer, started if it is not running yet."""
    global _tracer
    if _tracer is None:
        _tracer = Tracer(os.environ["MUTWEB_TRACE"])
        _tracer.start()
    return _tracer
