"""Tells the tracer of calls and of lines, in the files where it wants them."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple

#: Python keeps 0, 1, 2 and 5 for debuggers, coverage, profilers and optimisers. A footprint takes 4.
_MONITORING_TOOL = 3
#: Past this many events in one stretch, each place is told of once. Undoing that is slow, too.
_HOT_EVENTS = 3000
# Bound now, since tests patch it.
_getframe = sys._getframe


class Wishes(NamedTuple):
    """Whom to tell what runs in one file."""

    on_call: Callable[[FrameType], None] | None = None
    on_line: Callable[[int], None] | None = None


class _ByFile(dict[str, Any]):
    def __init__(self, make: Callable[[str], Any]) -> None:
        self._make = make

    def __missing__(self, filename: str) -> Any:
        made = self[filename] = self._make(filename)
        return made


class Tracing:
    """Every call in the process pays for this one."""

    def __init__(self, wishes_for: Callable[[str], Wishes]) -> None:
        handlers = _ByFile(lambda filename: _trace_function(wishes_for(filename)))

        def on_call(frame: FrameType, _event: str, _arg: Any) -> Any:
            handler = handlers[frame.f_code.co_filename]
            return handler and handler(frame)

        self._on_call = on_call
        threading.settrace(on_call)

    def start(self) -> None:
        sys.settrace(self._on_call)

    def end_stretch(self) -> bool:
        """Whether code may have run unnoticed in it. A RecursionError, or a test, can end the tracing."""
        was_ended = sys.gettrace() is not self._on_call
        if was_ended:
            self.start()
        return was_ended


def _trace_function(wishes: Wishes) -> Callable[[FrameType], Any] | None:
    on_call, on_line = wishes
    if on_line is None:
        return on_call

    def follow(frame: FrameType, event: str, _arg: Any) -> Any:
        if event == "line":
            on_line(frame.f_lineno)
        return follow

    def enter(frame: FrameType) -> Any:
        if on_call:
            on_call(frame)
        return follow

    return enter


class Monitoring:
    """From Python 3.12. A function that nobody wishes to hear of costs something on its first call only."""

    def __init__(self, wishes_for: Callable[[str], Wishes], monitoring: Any) -> None:
        self._monitoring = monitoring
        self._wishes = _ByFile(wishes_for)
        self._has_gap, self._told = False, 0
        monitoring.use_tool_id(_MONITORING_TOOL, "mutweb")
        callbacks: dict[str, Callable[..., Any]] = {
            "PY_START": self._on_start,
            "PY_RESUME": self._on_resume,
            "PY_THROW": self._on_throw,
            "LINE": self._on_line,
        }
        for name, callback in callbacks.items():
            monitoring.register_callback(_MONITORING_TOOL, getattr(monitoring.events, name), callback)
        sys.addaudithook(self._audit)

    def start(self) -> None:
        events = self._monitoring.events
        self._monitoring.set_events(_MONITORING_TOOL, events.PY_START | events.PY_RESUME | events.PY_THROW)

    def end_stretch(self) -> bool:
        had_gap, told, self._has_gap, self._told = self._has_gap, self._told, False, 0
        if told > _HOT_EVENTS:
            self._monitoring.restart_events()
        is_ours = self._monitoring.get_tool(_MONITORING_TOOL) == "mutweb"
        is_on = is_ours and self._monitoring.get_events(_MONITORING_TOOL)
        return had_gap or not is_on or bool(sys.gettrace() or sys.getprofile())

    def _on_start(self, code: CodeType, _offset: int) -> Any:
        on_call, on_line = self._wishes[code.co_filename]
        if on_call:
            on_call(_getframe(1))
        if on_line:
            self._monitoring.set_local_events(_MONITORING_TOOL, code, self._monitoring.events.LINE)
            return self._counted()
        return None if on_call else self._monitoring.DISABLE

    def _on_resume(self, code: CodeType, _offset: int) -> Any:
        on_call, on_line = self._wishes[code.co_filename]
        if not (on_call or on_line):
            return self._monitoring.DISABLE
        self._resumed(_getframe(1))
        return on_line and self._counted()

    def _on_throw(self, code: CodeType, _offset: int, _error: BaseException) -> None:
        if any(self._wishes[code.co_filename]):
            self._resumed(_getframe(1))

    def _resumed(self, frame: FrameType) -> None:
        """In the middle of a line, which has no event of its own."""
        on_call, on_line = self._wishes[frame.f_code.co_filename]
        if on_call:
            on_call(frame)
        if on_line and frame.f_lineno:
            on_line(frame.f_lineno)

    def _on_line(self, code: CodeType, line: int) -> Any:
        self._wishes[code.co_filename].on_line(line)
        return self._counted()

    def _counted(self) -> Any:
        self._told += 1
        return self._monitoring.DISABLE if self._told > _HOT_EVENTS else None

    def _audit(self, event: str, _args: tuple[Any, ...]) -> None:
        """Nothing is told of what runs inside a trace function. doctest only puts back the one it found."""
        if event in ("sys.settrace", "sys.setprofile"):
            caller = _getframe().f_back
            self._has_gap |= not (caller and caller.f_code.co_filename.endswith("/doctest.py"))


def stepper(wishes_for: Callable[[str], Wishes]) -> Tracing | Monitoring:
    monitoring = getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(_MONITORING_TOOL) is None:
        return Monitoring(wishes_for, monitoring)
    return Tracing(wishes_for)
