"""The collected tests by id. Making pytest's items is most of collection, so it can be put off."""

from __future__ import annotations

import inspect
import os
import unittest
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

import pytest

from mutweb_contract.messages import function_of
from mutweb_runner.startup import COPY


class Test(NamedTuple):
    id: str
    items: list[Any]
    #: What comes next, so that pytest keeps the fixtures that it needs.
    following: Any


class Deferred(pytest.Item):
    """Holds the place of a test function or class. Its module is imported all the same."""

    defined: Any

    def runtest(self) -> None:
        raise NotImplementedError

    def expand(self) -> list[Any]:
        def make() -> Any:
            return self.ihook.pytest_pycollect_makeitem(
                collector=self.parent, name=self.name, obj=self.defined
            )

        call = pytest.CallInfo.from_call(make, "collect")
        if call.excinfo:
            failure = pytest.CollectReport(self.nodeid, "failed", call.excinfo.exconly(), None)
            self.ihook.pytest_collectreport(report=failure)
            return []
        nodes = call.result if isinstance(call.result, list) else [call.result] if call.result else []
        return [item for node in nodes for item in self.session.genitems(node)]


class Bare(NamedTuple):
    deferred: Deferred
    cases: list[dict[str, Any]]


def defer(collector: Any, name: str, defined: Any) -> Deferred | None:
    if not isinstance(collector, pytest.Module):
        return None
    if inspect.isclass(defined):
        is_test = issubclass(defined, unittest.TestCase) or collector.istestclass(defined, name)
    else:
        is_test = inspect.isfunction(defined) and collector.istestfunction(defined, name)
    if not is_test:
        return None
    deferred = Deferred.from_parent(collector, name=name)
    deferred.defined = defined
    return deferred


class Items:
    def __init__(self, nodes: list[Any], merged: list[str]) -> None:
        self._merged = merged
        #: In the suite's order: the tests that are ready, and those put off.
        self._parts: list[Deferred | dict[str, list[Any]]] = []
        for deferred, group in groupby(nodes, lambda node: isinstance(node, Deferred)):
            neighbours = list(group)
            self._parts += neighbours if deferred else [self._by_id(neighbours)]

    def ids(self) -> list[str]:
        return [test for index in range(len(self._parts)) for test in self._made(index)]

    def whole_suite(self, excluded: set[str], bare: Callable[[Deferred], Any]) -> Iterator[Test | Bare]:
        """`bare` gives the cases of a deferred function that needs no items."""
        for index, part in enumerate(self._parts):
            if isinstance(part, Deferred) and (cases := bare(part)):
                yield Bare(part, cases)
                continue
            chosen = [(test, items) for test, items in self._made(index).items() if test not in excluded]
            yield from _linked(chosen, self._first_after(index, excluded))

    def chosen(self, wanted: list[str], excluded: set[str]) -> Iterator[Test] | None:
        """None when some id is not there: a mutant can change the parameters that ids are made from."""
        owners = {"::".join(function_of(test).split("::")[:2]) for test in wanted}
        known: dict[str, list[Any]] = {}
        for index, part in enumerate(self._parts):
            if not isinstance(part, Deferred) or part.nodeid in owners:
                made = self._made(index)
                known.update({test: made[test] for test in wanted if test in made})
        if len(known) < len(set(wanted)):
            return None
        return _linked([(test, known[test]) for test in wanted if test not in excluded], None)

    def _made(self, index: int) -> dict[str, list[Any]]:
        part = self._parts[index]
        if isinstance(part, Deferred):
            part = self._parts[index] = self._by_id(part.expand())
        return part

    def _first_after(self, index: int, excluded: set[str]) -> Any:
        for part in islice(self._parts, index + 1, None):
            if isinstance(part, Deferred):
                return part
            for test, items in part.items():
                if test not in excluded:
                    return items[0]
        return None

    def _by_id(self, items: list[Any]) -> dict[str, list[Any]]:
        """Where a test's cases get other ids in another process, they count as one test."""
        by_id: dict[str, list[Any]] = {}
        ids: dict[str, str | None] = {}
        for item in items:
            function = function_of(item.nodeid)
            if function not in ids:
                values = (mark.args[1] for mark in item.iter_markers("parametrize") if len(mark.args) > 1)
                unstable = function in self._merged or any(isinstance(v, (set, frozenset)) for v in values)
                ids[function] = function if unstable else None
            # Parameters often hold a path, and every job has its own copy.
            by_id.setdefault(ids[function] or item.nodeid.replace(COPY + os.sep, ""), []).append(item)
        return by_id


def _linked(tests: list[tuple[str, list[Any]]], last: Any) -> Iterator[Test]:
    for index, (test, items) in enumerate(tests):
        yield Test(test, items, tests[index + 1][1][0] if index + 1 < len(tests) else last)
