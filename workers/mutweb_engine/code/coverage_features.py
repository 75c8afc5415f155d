"""What the clean run and the tests' text tell of a mutant, for predicting whether it will survive."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from mutweb_contract.messages import function_of
from mutweb_engine.code.profile import Profile
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant

#: Of more covering tests, an even sample is looked at.
_MOST_TESTS = 40
_MOST_TEST_BYTES = 4_000_000
_MOST_CHARACTERS = 200
_WORD = re.compile(r"[A-Za-z_]\w{2,}|\d{2,}")
_DEFINITION = re.compile(r"^[ \t]*(?:async )?def (\w+)", re.MULTILINE)
_CHECK = re.compile(r"assert|raises")


class CoverageFeatures:
    def __init__(self, lab: Lab, profile: Profile) -> None:
        self._profile = profile
        self._snapshot = lab.snapshot
        self._statements: dict[tuple[str, range], dict[str, float]] = {}
        self._lines_run: dict[str, int] = {}
        self._tests_by_line: dict[str, Counter[int]] = {}

    def of(self, mutant: Mutant, covering: Sequence[str]) -> dict[str, float | str]:
        place = (mutant.path, mutant.reach)
        if place not in self._statements:
            self._statements[place] = self._of_statement(mutant, covering)
        start, end = mutant.edit.span.start, mutant.edit.span.end
        words = _WORD.findall(mutant.source.text[start : min(end, start + _MOST_CHARACTERS)])
        quoted = sum(word in self._tests.words for word in words) / len(words) if words else -1
        return {**self._statements[place], "words_in_tests": round(quoted, 2)}

    def _of_statement(self, mutant: Mutant, covering: Sequence[str]) -> dict[str, float]:
        sample = covering[:: len(covering) // _MOST_TESTS + 1]
        names = {function_of(test).rpartition("::")[2] for test in sample}
        checks = [self._tests.checks.get(name, 0) for name in names]
        function = mutant.scope.rpartition(".")[2]
        stem = function.strip("_").lower()
        first, last = mutant.reach[0], mutant.reach[-1]
        # For a compound statement these tell whether its body ran always, sometimes or never.
        here, below, after = (self._count(mutant.path, line) for line in (first, first + 1, last + 1))
        return {
            "tests": len(covering),
            "test_functions": len(names),
            "share_of_suite": round(len(covering) / max(len(self._profile.tests), 1), 3),
            "at_import": int(self._profile.coverage.at_import(mutant.path, mutant.reach)),
            "tests_of_line": here,
            "share_going_in": round(below / max(here, 1), 2) if last > first else -1,
            "share_going_on": round(after / max(here, 1), 2),
            "fewest_lines_run": min(map(self._lines_of, sample), default=0),
            "checks": sum(checks),
            "most_checks": max(checks, default=0),
            "named_in_tests": int(function in self._tests.words),
            "test_named_alike": int(bool(stem) and any(stem in name.lower() for name in names)),
        }

    def _count(self, path: str, line: int) -> int:
        if path not in self._tests_by_line:
            traces = (step.trace for step in self._profile.traced.values() if step.trace)
            self._tests_by_line[path] = Counter(chain(*(trace.lines.get(path, ()) for trace in traces)))
        return self._tests_by_line[path][line]

    def _lines_of(self, test: str) -> int:
        """A test that runs few lines is likely to be about those lines."""
        if test not in self._lines_run:
            trace = self._profile.trace_of(test)
            self._lines_run[test] = sum(map(len, trace.lines.values())) if trace else 0
        return self._lines_run[test]

    @cached_property
    def _tests(self) -> _TestText:
        texts, room = [], _MOST_TEST_BYTES
        for name in sorted(self._profile.test_files):
            # The runner gave these names, so they may lead anywhere.
            file = (self._snapshot / name).resolve()
            if file.is_relative_to(self._snapshot) and file.is_file() and file.stat().st_size <= room:
                room -= file.stat().st_size
                texts.append(file.read_text(encoding="utf-8", errors="replace"))
        return _TestText("\n".join(texts))


class _TestText:
    """Read by pattern, since parsing every test would cost more than the prediction saves."""

    def __init__(self, text: str) -> None:
        self.words = frozenset(_WORD.findall(text))
        _, *parts = _DEFINITION.split(text)
        self.checks = {
            name: len(_CHECK.findall(body)) for name, body in zip(parts[::2], parts[1::2], strict=True)
        }
