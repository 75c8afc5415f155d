"""The pytest plugin that pauses where its road forks, and takes each trial from there to its exit."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import pytest

from mutweb_contract.messages import COLLECTION, MAX_TEXT_CHARACTERS, Road, Step, SuitePlan, Survey
from mutweb_runner import database, options, processes, randomness, warm_up
from mutweb_runner.channel import Channel
from mutweb_runner.children import follow_children
from mutweb_runner.direct import only_harmless_plugins
from mutweb_runner.executor import Executor, one_line
from mutweb_runner.gpu_skips import GpuSkips
from mutweb_runner.items import Items, defer
from mutweb_runner.journal import JournalWriter
from mutweb_runner.recorder import Recorder
from mutweb_runner.server import Forked
from mutweb_runner.startup import COPY, inside
from mutweb_runner.state import StateWatch

_COLLECTION_HOOKS = ("pytest_itemcollected", "pytest_collection_modifyitems", "pytest_collection_finish")
_STARTING_HOOKS = ("pytest_load_initial_conftests", "pytest_configure", "pytest_sessionstart")
_CLOSING_HOOKS = ("pytest_sessionfinish", "pytest_unconfigure")


def run_pytest(plan: SuitePlan, get_trial: Callable[[], Forked | None]) -> None:
    follow_children()
    randomness.notice_seeding()
    session = Session(plan, get_trial)
    # Rewritten assertions only improve messages, and are slow to import.
    arguments = ["--assert=plain", f"--basetemp={plan.scratch}/tmp_path", *plan.pytest_args]
    sys.argv[:] = ["pytest", *plan.pytest_args]
    _exit(pytest.main(arguments, plugins=[session]))


def _exit(status: int) -> NoReturn:
    sys.stdout.flush()
    sys.stderr.flush()
    atexit._run_exitfuncs()
    processes.kill_descendants()
    # Not a plain exit, which would wait for threads that the tests left behind.
    os._exit(status)


class Session:
    def __init__(self, plan: SuitePlan, get_trial: Callable[[], Forked | None]) -> None:
        self._road = plan.road
        self._merged = plan.merged
        self._late_conftests = plan.late_conftests and plan.road == "reconfigure"
        self._database_first = plan.database_first
        self._get_trial = get_trial
        self._loaded_before: dict[str, list[str]] = {}
        self._recorder = Recorder()
        self._passed: set[Road] = set()
        self._trial_began = False
        self._deferring = False
        self._as_collected: list[Any] = []
        self._gpu_skips = GpuSkips()
        if self._road == "fresh":
            self._begin_trial()

    def _begin_trial(self) -> None:
        forked = self._get_trial()
        if forked is None:
            self._leave(configured_here=self._road != "reconfigure")
        self._trial, self._trial_began = forked.trial, True
        self._journal = JournalWriter(Channel(forked.journal))
        self._recorder.begin(self._trial, self._journal)
        self._deferring = self._trial.defer

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        options.override(early_config.known_args_namespace)
        if self._late_conftests:
            early_config.known_args_namespace.noconftest = True
        else:
            self._pause("reconfigure")
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self) -> Iterator[None]:
        if self._late_conftests:
            self._pause("reconfigure")
            self._config.known_args_namespace.noconftest = False
            try:
                self._config.pytest_load_initial_conftests(self._config)
            except BaseException as error:
                self._fail_collection(repr(error.__cause__ or error))
        yield

    def _pause(self, road: Road) -> None:
        if road in self._passed:
            return
        self._passed.add(road)
        if self._road == road:
            self._begin_trial()
        elif self._road == "fresh" and self._trial.survey:
            self._loaded_before[road] = self._recorder.files_run_so_far()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        self._config = config
        options.override(config.option)
        config.pluginmanager.register(self._recorder)
        yield

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self._pause("recollect")
        if self._trial_began and not self._trial.survey:
            collector.repr_failure = one_line

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._fail_collection(f"{report.nodeid}:\n{report.longreprtext}")
        self._gpu_skips.note_report(report)

    def _fail_collection(self, message: str) -> NoReturn:
        if not self._trial_began:
            pytest.exit("the engine must take another road", 1)
        self._journal.end(Step(COLLECTION, "failed", message=message[-MAX_TEXT_CHARACTERS:]))
        self._journal.finish()
        self._end_trial()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> Any:
        return defer(collector, name, obj) if self._deferring else None

    def pytest_itemcollected(self, item: Any) -> None:
        self._as_collected.append(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> NoReturn:
        self._pause("recollect")
        self._deferring = False
        items = Items(session.items, self._merged)
        executor = Executor(session, items, self._recorder, self._gpu_skips)
        session.config.pluginmanager.register(executor)
        if self._road == "swap":
            if self._database_first:
                database.make(session)
            self._recorder.watch = StateWatch(session.items)
            self._begin_trial()
        elif self._trial.watch:
            self._recorder.watch = StateWatch(session.items)
        if self._trial.survey:
            self._journal.survey(self._survey(session, items))
        executor.run(self._trial, self._journal)
        if self._trial.survey:
            # Again, now that the tests have loaded what they need.
            self._journal.survey(self._survey(session, items))
        self._journal.finish()
        # A fixture may own something outside this process, such as a database.
        with contextlib.suppress(BaseException):
            session._setupstate.teardown_exact(None)
        self._end_trial()

    def _end_trial(self) -> NoReturn:
        self._leave(configured_here=self._road in ("reconfigure", "fresh"))

    def _leave(self, configured_here: bool) -> NoReturn:
        """Whoever ran the project's pytest_configure also runs its pytest_unconfigure and exit handlers."""
        if configured_here:
            if not only_harmless_plugins(self._config, _CLOSING_HOOKS):
                pytest.exit("done", 0)
            _exit(0)
        os._exit(0)

    def _survey(self, session: Any, items: Items) -> Survey:
        modules = {getattr(item, "module", None) for item in session.items}
        files = {os.path.realpath(module.__file__) for module in modules if module}
        test_files = sorted(os.path.relpath(file, COPY) for file in files if inside(file, COPY))
        deferrable = (
            session.items == self._as_collected
            and only_harmless_plugins(session.config, _COLLECTION_HOOKS)
            and not any("::" in argument for argument in session.config.args)
        )
        return Survey(
            items.ids(),
            test_files,
            self._loaded_before,
            warm_up.observe(),
            deferrable,
            _conftests_can_wait(session.config),
            self._recorder.database,
            self._gpu_skips.tests,
        )


def _conftests_can_wait(config: Any) -> bool:
    """With no hook in them and no plugin to mind, they can be read after pytest has configured itself."""
    conftests = config.pluginmanager._conftest_plugins
    has_hooks = any(name.startswith("pytest_") for conftest in conftests for name in vars(conftest))
    return not has_hooks and only_harmless_plugins(config, _STARTING_HOOKS)
