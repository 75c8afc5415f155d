"""Runs chosen tests once, and reports the inputs with which they reach the watched lines."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest

from mutweb_contract.probe_messages import Recorded, RecordingPlan, Script, Seed
from mutweb_runner import processes
from mutweb_runner.channel import Channel
from mutweb_runner.inputs.calls import CallRecorder, places_of
from mutweb_runner.inputs.carving import carve
from mutweb_runner.inputs.checking import Choosing
from mutweb_runner.inputs.in_django import parts
from mutweb_runner.inputs.naming import Names, path_of, path_of_module

_SEEDS_PER_LINE_AND_TEST = 6


def main(engine: Channel) -> None:
    plan = RecordingPlan(**engine.receive())
    processes.adopt_orphans()
    arguments = ["--assert=plain", "--tb=no", *plan.pytest_args]
    pytest.main(arguments, plugins=[Choosing(plan.tests), recording := _Recording(plan, engine)])
    names = Names(plan.test_files)
    paths = {name: path_of_module(name) for name in list(sys.modules)}
    modules = {
        path: name for name, path in paths.items() if path and (path in plan.watched or names.is_source(path))
    }
    folders = [path_of(os.path.join(entry, "x")) for entry in sys.path]
    import_path = [os.path.dirname(each) for each in folders if each]
    engine.send(
        Recorded(
            [], True, import_path, modules, names.exported(), recording.marks, recording.django_test_file
        )
    )
    processes.kill_descendants()
    os._exit(0)


class _Recording:
    def __init__(self, plan: RecordingPlan, engine: Channel) -> None:
        self._plan, self._engine = plan, engine
        self._watched = {path: set(lines) for path, lines in plan.watched.items()}
        self.marks: list[str] = []
        self.django_test_file: str | None = None

    def pytest_itemcollected(self, item: Any) -> None:
        """A project of mostly plain code may set Django up in just one file."""
        if not self.django_test_file and parts.is_set_up():
            self.django_test_file = path_of(str(item.path))

    def pytest_collection_finish(self, session: Any) -> None:
        named = set(re.findall(r"\w+", session.config.option.markexpr))
        self.marks = sorted(named & {mark.name for item in session.items[:1] for mark in item.iter_markers()})
        self._names = Names(self._plan.test_files)
        self._places = places_of(self._names)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Iterator[None]:
        self._calls = CallRecorder(self._names, self._places, self._watched)
        self._carved: list[Script] = []
        sys.settrace(self._calls.on_call)
        yield
        sys.settrace(None)
        lines, seen = sorted(self._calls.lines), Counter[object]()
        seeds = [Seed(script, "test", lines) for script in self._carved]
        for seed in self._calls.seeds:
            keys = [(seed.origin, line) for line in seed.lines or [("", 0)]]
            if any(seen[key] < _SEEDS_PER_LINE_AND_TEST for key in keys) and seed not in seeds:
                seen.update(keys)
                seeds.append(seed)
        self._engine.send(Recorded(seeds))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> None:
        sys.settrace(None)
        for in_full, widely in ((False, False), (True, False), (False, True)):
            with contextlib.suppress(Exception):  # A doctest, or a test with no source.
                script = carve(item, self._names, in_full, widely)
                self._carved += [script] if script not in self._carved else []
        sys.settrace(self._calls.on_call)
