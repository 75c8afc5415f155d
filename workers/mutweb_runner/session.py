"""The pytest plugin that runs one trial: the chosen tests, in the chosen order, until one fails."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

import pytest

from mutweb_contract.messages import COLLECTION, EXIT, MAX_TEXT_CHARACTERS, Road, Step, SuitePlan, Survey
from mutweb_runner import options
from mutweb_runner.channel import Channel
from mutweb_runner.children import follow_children
from mutweb_runner.direct import Direct, is_skip
from mutweb_runner.journal import JournalWriter
from mutweb_runner.recorder import Recorder
from mutweb_runner.server import Forked
from mutweb_runner.startup import COPY, inside
from mutweb_runner.state import StateWatch, project_modules

_HEAVY_IMPORTS = ("numpy", "torch")


def run_pytest(plan: SuitePlan, get_trial: Callable[[], Forked]) -> None:
    follow_children()
    session = Session(plan, get_trial)
    # Rewritten assertions only improve messages, and are slow to import.
    arguments = ["--assert=plain", f"--basetemp={plan.scratch}/tmp_path", *plan.pytest_args]
    sys.argv[:] = ["pytest", *plan.pytest_args]
    status = pytest.main(arguments, plugins=[session])
    sys.stdout.flush()
    sys.stderr.flush()
    # Reached only when pytest gave up before the tests; the engine reads why from the output.
    os._exit(status or 1)


class Session:
    def __init__(self, plan: SuitePlan, get_trial: Callable[[], Forked]) -> None:
        self._road = plan.road
        self._merged = plan.merged
        self._get_trial = get_trial
        self._collection_errors: list[str] = []
        self._step = Step(COLLECTION)
        self._loaded_before: dict[str, list[str]] = {}
        self._recorder = Recorder()
        if self._road == "fresh":
            self._begin_trial()

    def _begin_trial(self) -> None:
        forked = self._get_trial()
        self._trial = forked.trial
        self._journal = JournalWriter(Channel(forked.journal))
        self._recorder.begin(self._trial)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        options.override(early_config.known_args_namespace)
        self._pause("reconfigure")
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self) -> Iterator[None]:
        self._pause("recollect")
        yield

    def _pause(self, road: Road) -> None:
        if self._road == road:
            self._begin_trial()
        elif self._road == "fresh" and self._trial.survey:
            self._loaded_before[road] = self._recorder.files_run_so_far()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        options.override(config.option)
        config.pluginmanager.register(self._recorder)
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._collection_errors.append(f"{report.nodeid}:\n{report.longreprtext}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> NoReturn:
        items = _by_id(session.items, self._merged)
        self._direct = Direct(session)
        if self._road == "swap":
            self._recorder.watch = StateWatch(session.items)
            self._begin_trial()
        elif self._trial.watch:
            self._recorder.watch = StateWatch(session.items)
        if self._trial.survey:
            self._journal.survey(self._survey(items))
        collected = self._recorder.finish(self._step, None)
        if self._collection_errors:
            collected.outcome = "failed"
            collected.message = self._collection_errors[0][-MAX_TEXT_CHARACTERS:]
        wanted = self._trial.tests
        # A mutant can change the parameters that ids are made from; then no choice of tests holds.
        collected.whole_suite = wanted is None or any(test not in items for test in wanted)
        self._journal.end(collected)
        if not self._collection_errors and self._run(items if collected.whole_suite else wanted or [], items):
            self._wait_for_threads()
        self._journal.finish()
        # A fixture may own something outside this process, such as a database.
        with contextlib.suppress(BaseException):
            session._setupstate.teardown_exact(None)
        os._exit(0)

    def _survey(self, items: dict[str, list[Any]]) -> Survey:
        modules = [getattr(same[0], "module", None) for same in items.values()]
        files = {os.path.realpath(module.__file__) for module in set(modules) if module}
        test_files = sorted(os.path.relpath(file, COPY) for file in files if inside(file, COPY))
        heavy = [name for name in _HEAVY_IMPORTS if name in sys.modules and name not in project_modules()]
        return Survey(list(items), test_files, self._loaded_before, heavy)

    def _run(self, order: Iterable[str], items: dict[str, list[Any]]) -> bool:
        excluded = set(self._trial.excluded)
        tests = [test for test in order if test not in excluded]
        following = iter([*(item for test in tests for item in items[test]), None][1:])
        for test in tests:
            self._step = Step(test)
            self._journal.begin(test)
            outcomes = set()
            for item in items[test]:
                self._recorder.start(item)
                direct = self._trial.direct and self._direct.can_run(item)
                self._skipped = False
                (self._run_directly if direct else self._run_through_hooks)(item, next(following))
                outcomes.add(self._skipped)
                if self._step.outcome == "failed" and not self._trial.survey:
                    self._journal.end(self._recorder.finish(self._step, item))
                    return False
            if outcomes == {True} and self._step.outcome == "passed":
                self._step.outcome = "skipped"
            self._journal.end(self._recorder.finish(self._step, item))
        return True

    def _run_directly(self, item: Any, following: Any) -> None:
        raised = self._direct.run(item, following)
        if raised is not None and is_skip(item, raised):
            self._skipped = True
        elif raised is not None:
            self._fail(traceback.format_exception_only(type(raised), raised)[0].strip())

    def _run_through_hooks(self, item: Any, following: Any) -> None:
        self._direct.stand_aside()
        if not self._trial.survey:
            item.repr_failure = item._repr_failure_py = _one_line
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        except BaseException as error:
            self._fail(repr(error))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self._fail(crash.message if crash else str(report.longrepr))
        elif report.skipped:
            self._skipped = True

    def _fail(self, message: str) -> None:
        if self._step.outcome != "failed":
            self._step.outcome, self._step.message = "failed", message[:MAX_TEXT_CHARACTERS]

    def _wait_for_threads(self) -> None:
        """A plain run would hang here too, if a mutant left a thread waiting for ever."""
        if EXIT not in self._trial.excluded and threading.active_count() > 1:
            self._journal.begin(EXIT)
            threading._shutdown()  # type: ignore[attr-defined]
            self._journal.end(self._recorder.finish(Step(EXIT), None))


def _one_line(excinfo: Any, *_args: Any, **_options: Any) -> str:
    """Formatting a traceback takes longer than most tests."""
    return str(excinfo.exconly(tryshort=True))


def _by_id(items: list[Any], merged: list[str]) -> dict[str, list[Any]]:
    """Where a test's cases get other ids in another process, they count as one test."""
    by_id: dict[str, list[Any]] = {}
    for item in items:
        function = item.nodeid.partition("[")[0]
        values = (mark.args[1] for mark in item.iter_markers("parametrize") if len(mark.args) > 1)
        unstable = function in merged or any(isinstance(cases, (set, frozenset)) for cases in values)
        # Parameters often hold a path, and every job has its own copy.
        by_id.setdefault(function if unstable else item.nodeid.replace(COPY + os.sep, ""), []).append(item)
    return by_id
