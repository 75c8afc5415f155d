"""Runs scripts one after another, in a process that is thrown away afterwards."""

from __future__ import annotations

import ast
import contextlib
import inspect
import io
import signal
import sys
import warnings
import zlib
from collections.abc import AsyncIterable, Awaitable, Iterator
from functools import partial
from itertools import count, islice, repeat
from time import tzset
from types import CodeType, FrameType, ModuleType
from typing import Any

from mutweb_contract.probe_messages import (
    FOLDERS,
    PRINTED,
    PROJECT,
    SCRIPT_FILE,
    SCRIPT_MODULE,
    Batch,
    Fact,
    Observation,
    Script,
)
from mutweb_runner.inputs import awaiting, bulk, generators, guard, lacks, listings, members, scratch, views
from mutweb_runner.inputs.draws import Draws
from mutweb_runner.inputs.in_django import world
from mutweb_runner.inputs.naming import path_of
from mutweb_runner.inputs.stopwatch import Stopwatch
from mutweb_runner.inputs.watching import Watcher
from mutweb_runner.startup import COPY

_FACTS_PER_VALUE, _FACTS_PER_VARIABLE, _LONGEST_OUTPUT = 100, 50, 600
_FACTS_IN_BRIEF = 3
#: Even on an idle machine, an input has the processor for a little less than all of its time.
_NEARLY = 0.8


class _Printed(io.StringIO):
    """An object may keep `sys.stdout`, and under pytest that has no value to assert."""


def _uses_a_folder(script: Script) -> bool:
    return any(name in script.body for name in FOLDERS)


class Observer:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._watcher = batch, Watcher(batch)
        self._guard = guard.Guard(has_scratch=any(map(_uses_a_folder, batch.scripts)))
        #: Of the latest statement.
        self._result: Any = None
        self._warned: str | None = None
        self._printed = _Printed()
        self._awaits = False
        self._order = listings.Turning()
        listings.use(self._order)
        self._stopwatch = Stopwatch()
        self._draws = Draws()
        refuse = partial(self._guard.stop, "effects")
        self._world = world.DjangoWorld(refuse) if world.is_prepared else world.World()
        self._turns = count(1) if batch.shaken else repeat(0)
        self._imported: dict[tuple[str, ...], dict[str, Any]] = {}
        bulk.is_sent_whole = batch.whole
        warnings.simplefilter("always")
        warnings.showwarning = self._on_warning  # type: ignore[assignment]
        signal.signal(signal.SIGALRM, self._on_alarm)

    def observe(self, script: Script) -> Observation:
        seen, careful = Observation(), self._batch.careful
        self._guard.begin(script.body)
        self._stopwatch = Stopwatch()
        lacks.begin(script.body)
        before = generators.own_states() if careful else None
        try:
            try:
                # It rings again and again, in case something swallows it.
                signal.setitimer(signal.ITIMER_REAL, self._batch.seconds_each, 0.05)
                self._in_each_order(script, seen)
            finally:
                sys.settrace(None)
                sys.setprofile(None)
                signal.setitimer(signal.ITIMER_REAL, 0)
                awaiting.end()
                _undo_patches()
                self._world.end()
        except BaseException:
            self._guard.trouble = self._guard.trouble or "crash"
        drew = careful and (before != generators.own_states() or self._draws.by_the_project)
        seen.trouble = self._guard.trouble or lacks.missing or ("random" if drew else seen.trouble)
        seen.seconds, seen.events = self._stopwatch.seconds(), self._watcher.events
        if seen.trouble == "clock" and None not in self._guard.clocks:
            seen.clocks = sorted(map(str, self._guard.clocks))
        return seen

    def _in_each_order(self, script: Script, seen: Observation) -> None:
        """Of the entries of the folders that it lists."""
        self._order.turn = self._order.most_entries = 0
        self._run(script, seen)
        is_alone = self._batch.careful and len(self._batch.scripts) == 1
        for turn in range(1, self._order.most_entries if is_alone else 0):
            self._order.turn = turn
            _undo_patches()
            self._run(script, again := Observation())
            if again.facts != seen.facts:
                self._guard.stop("order")

    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            self._guard.on_builtin(frame, event, function)
        elif event == "call":
            self._world.on_call(frame)
        if self._draws.can_be_made:
            self._draws.on_event(frame, event, function)

    def _on_alarm(self, *_: Any) -> None:
        if self._stopwatch.seconds() > _NEARLY * self._batch.seconds_each:
            self._guard.stop("slow")

    def _run(self, script: Script, seen: Observation) -> None:
        imported, watcher = self._namespace(tuple(script.imports)), self._watcher
        if _uses_a_folder(script):
            imported = {**imported, **scratch.fixtures(self._guard.new_scratch_folder(), script.body)}
        # `dataclasses` and `typing` look up the module of a class that the script defines.
        sys.modules[SCRIPT_MODULE] = module = ModuleType(SCRIPT_MODULE)
        scope, statements = vars(module), ast.parse(script.body.replace(PROJECT, COPY)).body
        scope.update(imported)
        codes = [_compiled(each) for each in statements]
        self._awaits = any(map(_awaits, codes))
        self._world.begin(next(self._turns))
        watcher.start()
        self._draws = Draws()
        sys.setprofile(self._on_event if self._batch.careful else None)
        for step, (statement, code) in enumerate(zip(statements, codes)):
            sys.settrace(watcher.on_call if self._batch.path else None)
            seen.facts += [Fact(step, *view) for view in self._step(statement, code, scope)]  # type: ignore[arg-type]
            seen.printing += [step] if self._printed.tell() else []
            seen.reached += [step] if watcher.was_reached() else []
            seen.writing += [step] if self._world.has_written() else []
            seen.classes.update(views.receivers(self._result, str(step)))
        variables = {name: value for name, value in scope.items() if name not in imported and name[0] != "_"}
        sys.settrace(None)
        state = views.hidden(variables.values())
        for name, value in variables.items():
            found = self._look_at(value, name, _FACTS_PER_VARIABLE)
            seen.facts += [Fact(len(statements), *view) for view in found]  # type: ignore[arg-type]
            seen.classes.update(views.receivers(value, name))
        left = views.attempted(() if self._batch.brief else self._world.leftovers(scope, seen))
        seen.facts += [Fact(len(statements), *view) for view in islice(left, _FACTS_PER_VALUE)]  # type: ignore[arg-type]
        self._world.settle(seen)
        seen.reached += [len(statements)] if watcher.was_reached() else []
        seen.hidden, seen.sight, seen.met = state ^ watcher.state, watcher.state, list(watcher.met)
        seen.drawn = self._draws.made()
        seen.escaped = state ^ watcher.results
        seen.shapes, seen.later_calls = list(watcher.shapes), list(watcher.later_calls)
        seen.route = zlib.crc32(" ".join(map(str, sorted(watcher.route))).encode())

    def _step(self, statement: ast.stmt, code: CodeType, scope: dict[str, Any]) -> Iterator[views.View]:
        self._result, self._warned, warned = None, None, None
        if self._printed.closed:
            self._printed = _Printed()
        self._printed.truncate(self._printed.seek(0))
        with contextlib.redirect_stdout(self._printed) as printed:
            try:
                try:
                    self._result = self._evaluated(code, scope)
                finally:
                    warned = self._warned
                is_expression = isinstance(statement, ast.Expr)
                found = self._look_at(self._result, "{}", _FACTS_PER_VALUE) if is_expression else []
            except (MemoryError, RecursionError):
                raise
            except (Exception, SystemExit) as error:
                found = [*views.raised("{}", error), *islice(views.carried(error), _FACTS_PER_VARIABLE)]
        yield from found
        if warned:
            yield "{}", "warns", warned
        if len(text := printed.getvalue()) >= _LONGEST_OUTPUT:
            yield from bulk.view(text, PRINTED)
        elif views.steady_text(text):
            yield "{}", "prints", repr(text)

    def _evaluated(self, code: CodeType, scope: dict[str, Any]) -> Any:
        if self._awaits:
            return awaiting.run(lambda: eval(code, scope), is_awaited=_awaits(code))
        return eval(code, scope)

    def _look_at(self, value: Any, about: str, most: int) -> list[views.View]:
        """Tracing makes this three times as slow, so it is on only where looking may be the way in."""
        may_reach = isinstance(value, (Iterator, Awaitable, AsyncIterable)) or (
            not self._watcher.has_been_reached and not views.is_plain(value)
        )
        sys.settrace(self._watcher.on_call if self._batch.path and may_reach else None)
        return list(islice(views.views(value, about), _FACTS_IN_BRIEF if self._batch.brief else most))

    def _namespace(self, imports: tuple[str, ...]) -> dict[str, Any]:
        if imports not in self._imported:
            scope = self._imported[imports] = {"__name__": SCRIPT_MODULE}
            for statement in imports:
                with contextlib.suppress(ImportError):
                    exec(statement, scope)
        return self._imported[imports]

    def _on_warning(self, _message: Any, category: type, filename: str, *_: Any) -> None:
        is_own = filename == SCRIPT_FILE or path_of(filename) is not None
        if is_own and not issubclass(category, (SyntaxWarning, ResourceWarning, ImportWarning)):
            self._warned = self._warned or members.importable_name(category)


def _undo_patches() -> None:
    for name in ("unittest.mock", "mock"):
        if patch := getattr(sys.modules.get(name), "patch", None):
            patch.stopall()
    if patches := getattr(sys.modules.get(SCRIPT_MODULE), "monkeypatch", None):
        patches.undo()
    tzset()


def _compiled(statement: ast.stmt) -> CodeType:
    """One that is no code on its own, such as a `return`, fails when its turn comes."""
    tree = ast.Expression(statement.value) if isinstance(statement, ast.Expr) else ast.Module([statement], [])
    mode = "eval" if isinstance(tree, ast.Expression) else "exec"
    try:
        code: CodeType = compile(tree, SCRIPT_FILE, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError:
        return compile("raise SyntaxError", "<no code>", "exec")
    return code


def _awaits(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_COROUTINE)
