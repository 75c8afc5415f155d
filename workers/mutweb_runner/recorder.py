"""The pytest plugin that notes, for each test, its time, its lines and the state that it leaves."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from time import perf_counter, process_time
from typing import TYPE_CHECKING, Any

import pytest

from mutweb_contract.messages import LineEdit, Step, Trace, Trial
from mutweb_runner import database, tracer
from mutweb_runner.footprint import Footprint
from mutweb_runner.journal import JournalWriter
from mutweb_runner.state import StateWatch

if TYPE_CHECKING:
    from mutweb_runner.infection.following import Follower

_PYTESTS_OWN = ("_pytest.tmpdir", "_pytest.fixtures", "_pytest.cacheprovider", "_pytest.legacypath")
# Held in a tuple, where tools that freeze time do not look for clocks to replace.
_CLOCKS = (perf_counter, process_time, os.times)


def _now() -> tuple[float, float]:
    return _CLOCKS[0](), _CLOCKS[1]() + sum(_CLOCKS[2]()[2:4])


class Recorder:
    def __init__(self) -> None:
        self.watch: StateWatch | None = None
        #: What the first test ran to get a database in memory, if it built no fixture of its own before.
        self.database: Trace | None = None
        self._is_pristine = True
        self._tracer: tracer.Tracer | None = None
        self._footprint: Footprint | None = None
        self._follower: Follower | None = None
        self._watching = False
        self._survey = False
        self._request: Any = None
        self._started = _now()
        self._events: set[tracer.Event] = set()
        #: What each fixture that outlives one test ran when it was built.
        self._wide_fixtures: dict[str, set[tracer.Event]] = {}

    @property
    def has_wide_fixtures(self) -> bool:
        return bool(self._wide_fixtures)

    def begin(self, trial: Trial, journal: JournalWriter) -> None:
        self._watching, self._survey = trial.watch, trial.survey
        self._started = _now()
        if trial.trace is not None:
            self._tracer = tracer.start()
            self._tracer.lead()
        elif trial.footprint:
            self._footprint = Footprint(journal.ran)
            self._footprint.start()
        elif trial.followed:
            # Few trials need it, and every fork would pay for its memory.
            from mutweb_runner.infection.loading import follow

            self._follower = follow([LineEdit(**edit) for edit in trial.followed])

    def files_run_so_far(self) -> list[str]:
        self._events |= self._tracer.take() if self._tracer else set()
        return sorted({path for kind, path, _ in self._events if kind in ("lines", "introspected")})

    def start(self, item: Any) -> None:
        if self._tracer:
            self._tracer.trace_lines()
            self._tracer.own_folder = re.sub(r"\W", "_", item.name)[:30]
        # Kept, because pytest drops it after the test, and it knows the fixtures asked for along the way.
        self._request = getattr(item, "_request", None)

    def finish(self, step: Step, item: Any) -> Step:
        ended = _now()
        step.seconds = max(ended[0] - self._started[0], ended[1] - self._started[1])
        used = self._request.fixturenames if self._request and self._wide_fixtures else []
        fixtures = [f"fixture:{name}" for name in used if f"fixture:{name}" in self._wide_fixtures]
        self._request = None
        self._is_pristine &= item is None
        if self._footprint:
            self._footprint.check()
        if self._follower:
            step.effects = self._follower.take()
        if self._tracer:
            events = self._events.union(self._tracer.take(), *map(self._wide_fixtures.__getitem__, fixtures))
            step.trace, self._events = tracer.summarise(events), set()
        if self._watching and self.watch and item and (step.outcome != "failed" or self._survey):
            step.reads = [self.watch.region_of(item), *fixtures]
            step.writes = self.watch.changed(step.reads)
        self._started = _now() if self._tracer or self._watching else ended
        return step

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """Every test that uses a wide fixture depends on its set-up, not just the first."""
        self._is_pristine &= database.is_stock(fixturedef)
        if database.is_extended_by(fixturedef):
            self.database = None
        if fixturedef.scope == "function" or getattr(fixturedef.func, "__module__", "") in _PYTESTS_OWN:
            yield
            return
        name = f"fixture:{fixturedef.argname}"
        before = self._tracer.take() if self._tracer else set()
        yield
        during = self._tracer.take() if self._tracer else set()
        self._events |= before | during
        if self._tracer and self._is_pristine and database.was_made_in_memory_by(fixturedef):
            self.database = tracer.summarise(self._events)
        self._wide_fixtures.setdefault(name, set()).update(event for event in during if event[1])
        watch = self.watch
        if self._watching and watch and fixturedef.cached_result:
            watch.add(name, fixturedef.cached_result[0])
            # Finalizers run last first, so the fixture's own teardown is not taken for a test's doing.
            fixturedef.addfinalizer(lambda: watch.remove(name))
