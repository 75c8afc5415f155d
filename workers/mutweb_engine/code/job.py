"""One job's runners, one for each road, each started when first needed."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mutweb_contract.messages import (
    SHARED,
    Examination,
    LineEdit,
    Ready,
    Road,
    SuitePlan,
    Trial,
    TrialResult,
    WarmUp,
)
from mutweb_engine.code import crowding
from mutweb_engine.lab import Lab
from mutweb_engine.runner import Runner, RunnerLost
from mutweb_engine.sandbox import files

_MAX_READ_BYTES = 2_000_000


@dataclass
class Suite:
    """How to run the project's tests. All jobs share it."""

    lab: Lab
    pytest_args: list[str]
    warm_up: WarmUp | None = None
    late_conftests: bool = False
    database_first: bool = False
    merged: list[str] = field(default_factory=list)
    #: Tests that use a fixed file or port outside their copy. Only one job at a time may run any.
    exclusive: frozenset[str] = frozenset()
    #: Tests that may measure their process's memory. A fork starts at its peak, so there they fail easily.
    gauges: frozenset[str] = frozenset()
    #: Starting pytest takes something that two cannot have at once.
    one_session_at_a_time: bool = False
    outside_lock: threading.Lock = field(default_factory=threading.Lock)
    turns: crowding.Turns = field(default_factory=crowding.Turns)

    def read(self, name: str) -> bytes:
        """A file of the project, by its path from where pytest runs."""
        return files.read(self.lab.snapshot / self.lab.project.subfolder, name, _MAX_READ_BYTES)

    def needs_lock(self, road: Road, trial: Trial) -> bool:
        if road == "swap" and trial.tests is not None:
            return not self.exclusive.isdisjoint(trial.tests)
        return self.one_session_at_a_time or bool(self.exclusive)


class Job:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self._runners: dict[Road, Runner] = {}
        self._ready: dict[Road, Ready] = {}
        self._unforkable: set[Road] = set()

    def start(self, road: Road) -> Runner:
        """Does not wait, so that the runner can warm up meanwhile."""
        if road not in self._runners:
            suite = self.suite
            runner = self._runners[road] = suite.lab.start_runner("suite")
            folders = str(suite.lab.snapshot), str(runner.workspace.scratch)
            shortcuts = suite.late_conftests, suite.database_first
            with contextlib.suppress(RunnerLost):  # `ready` reports it.
                runner.send(SuitePlan(road, suite.pytest_args, *folders, suite.merged, *shortcuts))
        return self._runners[road]

    def ready(self, road: Road) -> Ready:
        if road not in self._ready:
            runner = self.start(road)
            with self.suite.turns.beside_others():
                self._ready[road] = runner.receive(Ready, self.suite.lab.project.settings.test_timeout)
            if self.suite.warm_up and road != "fresh":
                runner.send({"warm_up": self.suite.warm_up})
            runner.workspace.keep_changes()
        return self._ready[road]

    def first_usable(self, roads: Sequence[Road]) -> Road:
        for road in roads[:-1]:
            if road not in self._unforkable:
                if not self.ready(road).unforkable:
                    return road
                # It may hold much of the GPU's memory.
                self._unforkable.add(road)
                self.close(road)
        return roads[-1]

    def examine(self, road: Road, edits: Sequence[LineEdit]) -> list[Examination]:
        self.ready(road)
        self._runners[road].send({"examine": edits})
        return self._runners[road].receive(list[Examination])

    def surroundings(self, paths: Sequence[str]) -> str | None:
        """A digest of the interpreter, its packages and these files. None if there is too much to read."""
        self.ready("fresh")
        self._runners["fresh"].send({"surroundings": paths})
        return self._runners["fresh"].receive(
            tuple[str | None], self.suite.lab.project.settings.test_timeout
        )[0]

    def run(self, road: Road, trial: Trial, files: Mapping[str, bytes] | None = None) -> TrialResult:
        """Runs a trial with some files replaced."""
        self.ready(road)
        with self.suite.turns.beside_others():
            result = self._run(road, trial, files)
        if crowding.may_be_to_blame(result):
            with self.suite.turns.alone():
                return self._run(road, trial, files)
        return result

    def _run(self, road: Road, trial: Trial, files: Mapping[str, bytes] | None) -> TrialResult:
        runner = self._runners[road]
        if self.suite.gauges and road != "fresh":
            bare = [function for function in trial.bare if function not in self.suite.gauges]
            trial = replace(trial, tolerated=[*trial.tolerated, *self.suite.gauges], bare=bare)
        with contextlib.ExitStack() as during:
            for path, content in (files or {}).items():
                during.enter_context(runner.workspace.replaced(path, content))
            if self.suite.needs_lock(road, trial):
                during.enter_context(self.suite.outside_lock)
            runner.send({"trial": trial})
            result = runner.receive(TrialResult)
        # No way to tell which test left a file behind, so each of them may have.
        left_files = runner.workspace.restore()
        for step in result.steps:
            step.message = runner.relative(step.message) if step.message else ""
            if left_files and files:
                step.writes.append(SHARED)
        return result

    def output(self, road: Road) -> str:
        return self._runners[road].output()

    def close(self, road: Road | None = None, wait: bool = False) -> None:
        for closing in [road] if road else list(self._runners):
            self._ready.pop(closing, None)
            if runner := self._runners.pop(closing, None):
                runner.hang_up()
                runner.workspace.close()
                if wait:
                    runner.close()
