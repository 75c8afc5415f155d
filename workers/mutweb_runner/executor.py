"""The pytest plugin that runs a trial's tests, in the chosen order, until one fails."""

from __future__ import annotations

import math
import threading
import traceback
import unittest
from typing import Any

import pytest

from mutweb_contract.messages import COLLECTION, EXIT, MAX_TEXT_CHARACTERS, NO_GPU_MEMORY, Step, Trial
from mutweb_runner import randomness
from mutweb_runner.cases import plain_cases
from mutweb_runner.causes import messages, with_causes
from mutweb_runner.direct import Direct, is_skip
from mutweb_runner.gpu_skips import GpuSkips
from mutweb_runner.items import Bare, Deferred, Items, Test
from mutweb_runner.journal import JournalWriter
from mutweb_runner.recorder import Recorder


class Executor:
    """Made and registered before the fork, where there is one, so that no trial pays for that."""

    def __init__(
        self, session: Any, items: Items, recorder: Recorder, gpu_skips: GpuSkips | None = None
    ) -> None:
        self._items = items
        self._recorder = recorder
        self._gpu_skips = gpu_skips or GpuSkips()
        self._direct = Direct(session)
        self._step, self._skips = Step(COLLECTION), 0

    def run(self, trial: Trial, journal: JournalWriter) -> None:
        self._trial, self._journal, self._bare = trial, journal, set(trial.bare)
        self._seconds_left = math.inf if trial.most_seconds is None else trial.most_seconds
        excluded = set(trial.excluded)
        tests = None if trial.tests is None else self._items.chosen(trial.tests, excluded)
        self._step.whole_suite = tests is None
        if not self._end_step(None):
            return
        order = tests or self._items.whole_suite(excluded, self._bare_cases)
        if all(self._run_bare(test) if isinstance(test, Bare) else self._run(test) for test in order):
            self._wait_for_threads()

    def _run(self, test: Test) -> bool:
        """False when the trial ends with it."""
        self._begin_step(test.id)
        for item, following in zip(test.items, [*test.items[1:], test.following]):
            if self._trial.seeded:
                randomness.seed_for(test.id)
            self._recorder.start(item)
            direct = self._trial.direct and self._direct.can_run(item)
            (self._run_directly if direct else self._run_through_hooks)(item, following)
            if self._step.outcome == "failed" and not self._trial.survey:
                break
        if self._skips >= len(test.items) and self._step.outcome == "passed":
            self._step.outcome = "skipped"
        return self._end_step(item)

    def _bare_cases(self, deferred: Deferred) -> list[dict[str, Any]] | None:
        # Without items, nothing would tear a wide fixture down at the right moment.
        if deferred.nodeid in self._bare and self._direct.possible and not self._recorder.has_wide_fixtures:
            return plain_cases(deferred)
        return None

    def _run_bare(self, bare: Bare) -> bool:
        self._begin_step(bare.deferred.nodeid)
        if failure := self._direct.run_cases(*bare):
            self._step.case = failure[0], len(bare.cases)
            self._fail_with(failure[1])
        return self._end_step(None)

    def _begin_step(self, test: str) -> None:
        self._step, self._skips = Step(test), 0
        self._journal.begin(test)

    def _end_step(self, item: Any) -> bool:
        self._journal.end(self._recorder.finish(self._step, item))
        self._seconds_left -= self._step.seconds
        may_go_on = self._step.outcome != "failed" or self._trial.survey or self._trial.keep_going
        return may_go_on and self._seconds_left > 0

    def _run_directly(self, item: Any, following: Any) -> None:
        raised = self._direct.run(item, following)
        if raised is not None and is_skip(item, raised):
            self._skips += 1
            if isinstance(raised, (pytest.skip.Exception, unittest.SkipTest)):
                self._gpu_skips.note(item.nodeid, str(raised))
        elif raised is not None:
            self._fail_with(raised, in_teardown=raised is self._direct.teardown_error)

    def _run_through_hooks(self, item: Any, following: Any) -> None:
        self._direct.stand_aside()
        if not self._trial.survey:
            item.repr_failure = item._repr_failure_py = one_line
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        except BaseException as error:
            self._fail(repr(error))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self._fail(crash.message if crash else str(report.longrepr), report.when == "teardown")
        elif report.skipped:
            self._skips += 1
            self._gpu_skips.note_report(report)

    def pytest_exception_interact(self, call: Any) -> None:
        self._note_causes(call.excinfo.value)

    def _fail_with(self, error: BaseException, in_teardown: bool = False) -> None:
        self._fail(_summary(error), in_teardown)
        self._note_causes(error)

    def _note_causes(self, error: BaseException) -> None:
        self._step.lacked_gpu_memory |= bool(NO_GPU_MEMORY.search(messages(with_causes(error))))

    def _fail(self, message: str, in_teardown: bool = False) -> None:
        if self._step.id in self._trial.tolerated:
            self._skips += 1
        elif self._step.outcome != "failed":
            self._step.outcome, self._step.message = "failed", message[:MAX_TEXT_CHARACTERS]
            self._step.in_wide_teardown = in_teardown and self._recorder.has_wide_fixtures

    def _wait_for_threads(self) -> None:
        """A plain run would hang here too, if a mutant left a thread waiting for ever."""
        if EXIT not in self._trial.excluded and threading.active_count() > 1:
            self._journal.begin(EXIT)
            threading._shutdown()  # type: ignore[attr-defined]
            self._journal.end(self._recorder.finish(Step(EXIT), None))


def _summary(error: BaseException) -> str:
    return traceback.format_exception_only(type(error), error)[0].strip()


def one_line(excinfo: Any, *_args: Any, **_options: Any) -> str:
    """Formatting a traceback takes longer than most tests."""
    return str(excinfo.exconly(tryshort=True))
