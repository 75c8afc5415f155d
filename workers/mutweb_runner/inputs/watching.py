"""Follows an input through the function that holds the mutant: its route, and the values there."""

from __future__ import annotations

import contextlib
import re
import zlib
from collections.abc import Iterator
from dis import findlinestarts
from itertools import islice
from types import FrameType
from typing import Any

from mutweb_contract.probe_messages import Batch
from mutweb_runner.inputs import views
from mutweb_runner.inputs.naming import path_of
from mutweb_runner.startup import COPY

_MOST_LOOKS, _MOST_VALUES, _MOST_ITEMS, _MOST_CALLS, _LONGEST = 8, 16, 6, 60, 200


class Watcher:
    def __init__(self, batch: Batch) -> None:
        self._path, self._watched, self._names = batch.path, set(batch.lines), batch.names
        self._followed: dict[tuple[str, str, int], bool] = {}
        #: Of the project's functions. Others have 0.
        self._numbers: dict[tuple[str, str, int], int] = {}
        self.start()

    def start(self) -> None:
        self.route: set[int] = set()
        #: A digest of what a watched line passes on, and of the function's variables and result after it.
        self.state = 0
        #: A digest of the function's results alone.
        self.results = 0
        #: Literals for the values of the names on the watched lines.
        self.met: dict[str, None] = {}
        self.shapes: set[int] = set()
        self.later_calls: set[int] = set()
        self.events = 0
        self.has_been_reached = self._is_reached = self._has_just_run = False
        self._looks = self._returns = self._calls = 0

    def was_reached(self) -> bool:
        """Since it was last asked."""
        answer, self._is_reached = self._is_reached, False
        return answer

    def on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        """Tracing lines is slow, so only functions that hold a watched one are followed."""
        self.events += 1
        code, caller = frame.f_code, frame.f_back if self._has_just_run else None
        if caller and caller.f_trace and caller.f_lineno in self._watched:
            self._note_arguments(frame)
        if (key := (code.co_filename, code.co_name, code.co_firstlineno)) not in self._followed:
            lines = (line for _, line in findlinestarts(code))
            path = path_of(code.co_filename)
            self._followed[key] = path == self._path and not self._watched.isdisjoint(lines)
            self._numbers[key] = zlib.crc32(ascii((path, code.co_name)).encode()) if path else 0
        if self.has_been_reached and len(self.later_calls) < _MOST_CALLS:
            self.later_calls.add(self._numbers[key])
        return self._on_event if self._followed[key] else None

    def _on_event(self, frame: FrameType, event: str, result: Any) -> Any:
        self.events += 1
        self.route.add(frame.f_lineno)
        if frame.f_lineno in self._watched:
            self.has_been_reached = self._is_reached = self._has_just_run = True
            if event == "line" and self._names and self._looks < _MOST_LOOKS:
                self._looks += 1
                with contextlib.suppress(Exception):  # A proxy may do anything.
                    self._note_values(frame)
        if event == "return" and self._has_just_run and self._returns < _MOST_LOOKS:
            self._has_just_run = False
            self._returns += 1
            self.state = _digest([result, *frame.f_locals.values()], self.state)
            self.results = _digest([result], self.results)
        return self._on_event

    def _note_arguments(self, frame: FrameType) -> None:
        """A changed argument is the first sign of harm, and may show in no result yet."""
        if self._calls < _MOST_LOOKS:
            self._calls += 1
            self.state = _digest(list(frame.f_locals.values()), self.state)

    def _note_values(self, frame: FrameType) -> None:
        variables = frame.f_locals
        owners = (variables.get(name) for name in dict.fromkeys(["self", *self._names]))
        scopes = (variables, *(getattr(each, "__dict__", {}) for each in owners), frame.f_globals)
        for name, value in ((name, scope[name]) for scope in scopes for name in self._names if name in scope):
            self.shapes.add(zlib.crc32(ascii((name, _shape(value))).encode()))
            for each in _scalars(value):
                if len(self.met) < _MOST_VALUES and len(text := ascii(each)) < _LONGEST and COPY not in text:
                    self.met[text] = None


def _digest(values: list[Any], so_far: int) -> int:
    with contextlib.suppress(Exception):
        return zlib.crc32(b"%d" % views.hidden(values, most=40), so_far)
    return so_far


def _shape(value: Any) -> tuple[object, ...]:
    """Coarse, so that a new one is rare and says that the code may now act in another way."""
    kind = type(value)
    if kind in (bool, int, float):
        return kind.__name__, value > 0, value < 0, value == 1
    if kind in (str, bytes):
        return kind.__name__, min(len(value), 2), value.isascii()
    return kind.__name__, min(len(value), 3) if kind in (list, tuple, dict, set, frozenset) else 0


def _scalars(value: Any) -> Iterator[Any]:
    is_container = type(value) in (list, tuple, dict, set, frozenset)
    for each in islice(value, _MOST_ITEMS) if is_container else [value]:
        if type(each) in (int, float, str, bytes):
            yield each
        elif type(each) is re.Pattern:
            yield each.pattern
