"""Runs scripts one after another, in a process that is thrown away afterwards."""

from __future__ import annotations

import ast
import contextlib
import io
import signal
import sys
import warnings
import zlib
from collections.abc import Iterator
from dis import findlinestarts
from itertools import islice
from time import perf_counter
from types import FrameType
from typing import Any

from mutweb_contract.probe_messages import Batch, Fact, Observation, Script
from mutweb_runner.inputs import guard, views
from mutweb_runner.inputs.naming import path_of

_FACTS_PER_VALUE, _FACTS_PER_VARIABLE, _LONGEST_OUTPUT = 100, 50, 600


class Observer:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._watched = batch, set(batch.lines)
        self._guard = guard.Guard()
        self._lines: set[int] = set()
        self._followed: dict[tuple[str, str, int], bool] = {}
        self._imported: dict[tuple[str, ...], dict[str, Any]] = {}
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGALRM, lambda *_: self._guard.stop("slow"))

    def observe(self, script: Script) -> Observation:
        seen, started, careful = Observation(), perf_counter(), self._batch.careful
        self._guard.trouble = None
        before = guard.generators() if careful else None
        try:
            try:
                # It rings again and again, in case something swallows it.
                signal.setitimer(signal.ITIMER_REAL, self._batch.seconds_each, 0.05)
                self._run(script, seen)
            finally:
                sys.settrace(None)
                sys.setprofile(None)
                signal.setitimer(signal.ITIMER_REAL, 0)
        except BaseException:
            self._guard.trouble = self._guard.trouble or "crash"
        seen.trouble = self._guard.trouble or ("random" if careful and before != guard.generators() else None)
        seen.seconds = perf_counter() - started
        return seen

    def _run(self, script: Script, seen: Observation) -> None:
        imported, route = self._namespace(tuple(script.imports)), set[int]()
        scope, statements = dict(imported), ast.parse(script.body).body
        sys.settrace(self._on_call if self._batch.path else None)
        sys.setprofile(self._guard.on_builtin if self._batch.careful else None)
        for step, statement in enumerate(statements):
            self._lines.clear()
            seen.facts += [Fact(step, *view) for view in self._step(statement, scope)]  # type: ignore[arg-type]
            seen.reached += [step] if self._lines & self._watched else []
            route |= self._lines
        self._lines.clear()
        variables = {name: value for name, value in scope.items() if name not in imported and name[0] != "_"}
        seen.hidden = views.hidden(variables.values())
        for name, value in variables.items():
            found = islice(views.views(value, name), _FACTS_PER_VARIABLE)
            seen.facts += [Fact(len(statements), *view) for view in found]  # type: ignore[arg-type]
            if classes := views.classes_of(value):
                seen.classes[name] = classes
        seen.reached += [len(statements)] if self._lines & self._watched else []
        seen.route = zlib.crc32(str(sorted(route | self._lines)).encode())

    def _step(self, statement: ast.stmt, scope: dict[str, Any]) -> Iterator[views.View]:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                if isinstance(statement, ast.Expr):
                    value = eval(compile(ast.Expression(statement.value), "<script>", "eval"), scope)
                    found = list(islice(views.views(value, "{}"), _FACTS_PER_VALUE))
                else:
                    exec(compile(ast.Module([statement], []), "<script>", "exec"), scope)
                    found = []
            except (MemoryError, RecursionError):
                raise
            except (Exception, SystemExit) as error:
                found = list(views.raised("{}", error))
        yield from found
        if 0 < len(text := printed.getvalue()) < _LONGEST_OUTPUT:
            yield "{}", "prints", repr(text)

    def _namespace(self, imports: tuple[str, ...]) -> dict[str, Any]:
        if imports not in self._imported:
            scope = self._imported[imports] = {"__name__": views.SCRIPT_MODULE}
            for statement in imports:
                with contextlib.suppress(ImportError):
                    exec(statement, scope)
        return self._imported[imports]

    def _on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        """Tracing lines is slow, so only functions that hold a watched one are followed."""
        code = frame.f_code
        if (key := (code.co_filename, code.co_name, code.co_firstlineno)) not in self._followed:
            lines = (line for _, line in findlinestarts(code))
            self._followed[key] = path_of(
                code.co_filename
            ) == self._batch.path and not self._watched.isdisjoint(lines)
        return self._on_line if self._followed[key] else None

    def _on_line(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        self._lines.add(frame.f_lineno)
        return self._on_line
