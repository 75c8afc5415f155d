"""Runs new tests under plain pytest, in a new interpreter."""

from __future__ import annotations

import gc
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pytest

from mutweb_contract.probe_messages import Check, Checked
from mutweb_runner import options
from mutweb_runner.channel import Channel
from mutweb_runner.inputs import listings
from mutweb_runner.inputs.naming import path_of
from mutweb_runner.startup import COPY


class Choosing:
    """Runs the tests of some files, then others by id, with the options that every trial has."""

    def __init__(
        self, tests: Sequence[str], files: Sequence[str] = (), files_last: bool = False, by_name: bool = False
    ) -> None:
        self._tests, self._files, self._files_last, self._by_name = set(tests), files, files_last, by_name
        self.checked = Checked([], [])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        options.override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        options.override(config.option)
        new = [os.path.join(COPY, path) for path in self._files]
        if new:
            own = {os.path.join(config.rootpath, test.partition("::")[0]) for test in self._tests}
            config.args[:] = [*new, *sorted(own)]
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        new = [item for item in items if path_of(str(item.path)) in self._files]
        own = [item for item in items if item.nodeid in self._tests]
        items[:] = [*own, *new] if self._files_last else [*new, *own]
        if self._by_name:
            items.sort(key=lambda item: item.path.parts)

    def pytest_collectreport(self, report: Any) -> None:
        """A mutant may take away a name that a new test imports."""
        if report.failed and any(path.endswith(report.nodeid) for path in self._files):
            self.checked.failed.append(report.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.checked.failed.append(report.nodeid)
        elif report.when == "call" and report.passed:
            self.checked.passed.append(report.nodeid)


class _Brief(Choosing):
    def pytest_collection_finish(self) -> None:
        """pytest ends with full collections, which need look only at what the tests made."""
        gc.freeze()


def main(parent: Channel) -> None:
    check = Check(**parent.receive())
    choosing = _Brief(check.others, list(check.files), check.others_first, check.by_name)
    if not check.others:
        # A test must not record whose machine this is.
        os.environ.update(HOME=tempfile.mkdtemp(), USER="somebody", LOGNAME="somebody")
        # As in a set, so that each hash seed tries another.
        listings.use(partial(sorted, key=hash))
    run(check.pytest_args, choosing, check.command_line)
    parent.send(choosing.checked)
    os._exit(0)


def run(
    pytest_args: Sequence[str], choosing: Choosing, command_line: Sequence[str] = (), more: Sequence[str] = ()
) -> None:
    """Only the project sees the `command_line`, and only pytest the `more` options."""
    sys.argv[:] = ["pytest", *pytest_args, *command_line]
    # With its cache turned off, pytest would refuse a project's `--failed-first`.
    elsewhere = f"--override-ini=cache_dir={tempfile.mkdtemp()}"
    pytest.main(["--assert=plain", "--tb=no", elsewhere, *pytest_args, *more], plugins=[choosing])
