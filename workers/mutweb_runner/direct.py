"""Calls a test without pytest's hooks and reports, which cost many times more than a small test.

Only tests that no hook, mark or fixture of pytest's would treat differently come this way.
"""

from __future__ import annotations

import inspect
import logging
import os
import sys
import threading
import unittest
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pytest

from mutweb_runner import randomness

_HOOKS = (
    "pytest_runtest_protocol",
    "pytest_runtest_setup",
    "pytest_runtest_call",
    "pytest_pyfunc_call",
    "pytest_runtest_teardown",
    "pytest_runtest_makereport",
    "pytest_runtest_logstart",
    "pytest_runtest_logreport",
    "pytest_runtest_logfinish",
)
# Their hooks do nothing to a plain, synchronous, unmarked test once `options` has had its say.
_HARMLESS_PLUGINS = (
    "_pytest",
    "mutweb_runner",
    "pytest_cov",
    "xdist",
    "_hypothesis_pytestplugin",
    "anyio",
    "pytest_benchmark",
)
# The others of pytest's own fixtures lean on its hooks.
_SELF_SUFFICIENT_FIXTURES = (
    "monkeypatch",
    "doctest_namespace",
    "pytestconfig",
    "tmp_path_factory",
    "recwarn",
    "capsys",
)
_GENERATED_FIXTURES = ("_unittest_", "_xunit_")
_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
_CURRENT_TEST = "PYTEST_CURRENT_TEST"


class _Plan(NamedTuple):
    parameters: list[str]
    has_fixtures: bool


class Direct:
    def __init__(self, session: Any) -> None:
        plugins = session.config.pluginmanager
        self._stack = session._setupstate
        self._capture = plugins.get_plugin("capturemanager")
        self._logging = plugins.get_plugin("logging-plugin")
        self._filters = _warning_filters(session)
        self._plans: dict[int, _Plan | None] = {}
        self._pytests_hooks: Any = None
        #: What pytest would warn of after the test. With warnings as errors, each fails it.
        self._due: list[str] = []
        self.teardown_error: BaseException | None = None
        self.possible = (
            only_harmless_plugins(session.config, _HOOKS)
            and self._filters is not None
            and getattr(self._logging, "log_level", None) is None
        )

    def can_run(self, item: Any) -> bool:
        if not self.possible or type(item).__name__ not in ("Function", "TestCaseFunction", "DoctestItem"):
            return False
        # The cases of one test share their fixtures, and differ only in marks of their own.
        key = id(item._fixtureinfo)
        if key not in self._plans:
            self._plans[key] = _plan(item)
        return self._plans[key] is not None and all(mark.name == "parametrize" for mark in item.own_markers)

    def run(self, item: Any, following: Any) -> BaseException | None:
        """Gives what the test raised. An exception for which `is_skip` holds is no failure."""
        with self._running(item), self._fresh_filters():
            try:
                raised = self._call(item)
            except BaseException as error:
                raised = error
            try:
                self._stack.teardown_exact(following)
            except BaseException as error:
                if raised is None or is_skip(item, raised):
                    raised, self.teardown_error = error, error
            raised = self._warn(raised)
        # As pytest does, so that what the test held can be collected.
        item.funcargs = item._obj = item._instance = None
        return raised

    def run_cases(self, deferred: Any, cases: list[dict[str, Any]]) -> tuple[int, BaseException] | None:
        """Calls a function that has no items. Gives the first case that fails, and what it raised."""
        self._stack.teardown_exact(None)
        with self._running(deferred):
            for index, case in enumerate(cases):
                randomness.seed_for(deferred.nodeid)
                with self._fresh_filters():
                    try:
                        self._note_result(deferred.defined(**case))
                        raised = self._warn(None)
                    except BaseException as error:
                        raised = self._warn(None if isinstance(error, _SKIPS) else error)
                if raised is not None:
                    return index, raised
        return None

    @contextmanager
    def _running(self, node: Any) -> Iterator[None]:
        self._surround()
        os.environ[_CURRENT_TEST] = f"{node.nodeid} (call)".replace("\0", "(null)")
        yield
        os.environ.pop(_CURRENT_TEST, None)

    @contextmanager
    def _fresh_filters(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True):
            warnings.filters[:] = self._filters  # type: ignore[index]
            yield

    def _note_result(self, returned: Any) -> None:
        if returned is not None:
            self._due.append("PytestReturnNotNoneWarning")

    def stand_aside(self) -> None:
        """Call before a test that goes through pytest's hooks."""
        if self._pytests_hooks:
            if self._logging:
                logging.root.removeHandler(self._logging.caplog_handler)
            sys.unraisablehook, threading.excepthook = self._pytests_hooks
            self._pytests_hooks = None

    def _surround(self) -> None:
        """Sets up once, for a stretch of tests, what pytest's hooks set up for each."""
        if self._pytests_hooks:
            return
        self._pytests_hooks = sys.unraisablehook, threading.excepthook
        sys.unraisablehook = lambda _: self._due.append("PytestUnraisableExceptionWarning")
        threading.excepthook = lambda _: self._due.append("PytestUnhandledThreadExceptionWarning")
        if self._capture:
            self._capture.resume_global_capture()
            self._capture.read_global_capture()
        # pytest's handler fails a test whose log message cannot be formatted.
        if self._logging:
            logging.root.addHandler(self._logging.caplog_handler)

    def _warn(self, raised: BaseException | None) -> BaseException | None:
        while self._due:
            name = self._due.pop()
            try:
                warnings.warn(name, getattr(pytest, name, pytest.PytestWarning), stacklevel=1)
            except Warning as error:
                raised = raised or error
        return raised

    def _call(self, item: Any) -> BaseException | None:
        plan, values = self._plans[id(item._fixtureinfo)], item.funcargs
        assert plan
        # pytest would fetch each parameter through a fixture, at many times the cost.
        for name in plan.parameters:
            values[name] = item.callspec.params[name]
        self._stack.setup(item if plan.has_fixtures else item.parent)
        if type(item).__name__ == "Function":
            self._note_result(item.obj(**{name: values[name] for name in item._fixtureinfo.argnames}))
            return None
        if type(item).__name__ == "DoctestItem":
            item.runtest()
            return None
        result = _FirstProblem()
        (getattr(item, "_testcase", None) or item.cls(item.name))(result)
        return result.raised


def only_harmless_plugins(config: Any, hooks: Iterable[str]) -> bool:
    found = (one for name in hooks for one in getattr(config.pluginmanager.hook, name).get_hookimpls())
    return all(one.function.__module__.partition(".")[0] in _HARMLESS_PLUGINS for one in found)


def is_skip(item: Any, raised: BaseException) -> bool:
    # A test may mark itself as it runs.
    return isinstance(raised, _SKIPS) or item.get_closest_marker("xfail") is not None


class _FirstProblem(unittest.TestResult):
    raised: BaseException | None = None

    def _note(self, error: BaseException) -> None:
        if self.raised is None or isinstance(self.raised, _SKIPS):
            self.raised = error

    def addError(self, test: Any, err: Any) -> None:
        self._note(err[1])

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self._note(err[1])

    def addSkip(self, test: Any, reason: str) -> None:
        self._note(unittest.SkipTest(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._note(unittest.SkipTest("expected failure"))

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._note(AssertionError("Unexpected success"))


def _plan(item: Any) -> _Plan | None:
    """None when the test needs pytest's hooks."""
    fixtures = [fixture for named in item._fixtureinfo.name2fixturedefs.values() for fixture in named]
    is_doctest = type(item).__name__ == "DoctestItem"
    if (
        not (_asks_for_no_fixture(item) if is_doctest else _is_plain_function(item))
        or any(mark.name != "parametrize" for mark in item.parent.iter_markers())
        or not all(map(_is_self_sufficient, fixtures))
    ):
        return None
    parameters = [fixture.argname for fixture in fixtures if _is_parameter(fixture)]
    return _Plan(parameters, is_doctest or not all(_does_nothing(item, fixture) for fixture in fixtures))


def _is_plain_function(item: Any) -> bool:
    test = getattr(item.cls, item.originalname, None) if item.cls else item.obj
    return (
        inspect.isfunction(test)
        and not test.__code__.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
        and not hasattr(test, "is_hypothesis_test")
    )


def _asks_for_no_fixture(doctest: Any) -> bool:
    return not any("getfixture" in example.source for example in doctest.dtest.examples)


def _is_parameter(fixture: Any) -> bool:
    return bool(getattr(fixture.func, "__name__", "") == "get_direct_param_fixture_func")


def _is_self_sufficient(fixture: Any) -> bool:
    return (
        not getattr(fixture.func, "__module__", "").startswith("_pytest")
        or fixture.argname in _SELF_SUFFICIENT_FIXTURES
        or fixture.argname.startswith(_GENERATED_FIXTURES)
        or _is_parameter(fixture)
    )


def _does_nothing(item: Any, fixture: Any) -> bool:
    """A parameter is only a value, and pytest gives every TestCase a fixture for its setUpClass."""
    if not fixture.argname.startswith("_unittest_setUpClass"):
        return _is_parameter(fixture)
    return all(
        getattr(item.cls, name).__module__ == "unittest.case" for name in ("setUpClass", "tearDownClass")
    )


def _warning_filters(session: Any) -> list[Any] | None:
    """The filters that pytest gives an unmarked test."""
    plugin = session.config.pluginmanager.get_plugin("warnings")
    if not hasattr(plugin, "catch_warnings_for_item"):
        return None
    with plugin.catch_warnings_for_item(
        config=session.config, ihook=session.ihook, when="runtest", item=None
    ):
        return list(warnings.filters)
