"""Follows a test's calls into the project, and writes those that reach a watched line as scripts."""

from __future__ import annotations

import ast
import contextlib
import inspect
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from dis import findlinestarts
from types import CodeType, FrameType, FunctionType
from typing import Any

from mutweb_contract.probe_messages import Script, Seed
from mutweb_runner.inputs.naming import Names, Unwritable, path_of, path_of_module
from mutweb_runner.inputs.spelling import Speller

_MOST_CALLS, _MOST_INNER_CALLS, _MOST_STATEMENTS = 400, 30, 14
_ANY_CALLS = 3
_PLAIN = (type(None), bool, int, float, str, bytes, tuple, frozenset, type)
_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_SYMBOLS |= {
    "and": "&",
    "or": "|",
    "xor": "^",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}
_SYNTAX = {f"__{name}__": f"{{0}} {symbol} {{1}}" for name, symbol in _SYMBOLS.items()}
_SYNTAX |= {
    f"__{name}__": f"{name}({{0}})" for name in ("len", "str", "repr", "bool", "int", "float", "next")
}
_SYNTAX |= {"__getitem__": "{0}[{1}]", "__setitem__": "{0}[{1}] = {2}", "__delitem__": "del {0}[{1}]"}
_SYNTAX |= {"__contains__": "{1} in {0}", "__iter__": "list({0})", "__neg__": "-{0}", "__invert__": "~{0}"}


@dataclass
class _Place:
    function: FunctionType
    #: What its module holds: itself or a wrapper around it, or its class.
    holder: Any
    name: str = ""
    #: The descriptor in its class, such as a property.
    member: Any = None


@dataclass
class _Call:
    frame: FrameType
    #: The assignments of its mutable arguments, then itself. Empty when it cannot be written.
    statements: list[str] = field(default_factory=list)
    makes: Any = None
    lines: set[tuple[str, int]] = field(default_factory=set)


def places_of(names: Names) -> dict[CodeType, list[_Place]]:
    """Where each piece of code can be called from outside."""
    places: dict[CodeType, list[_Place]] = defaultdict(list)
    held = {
        id(each): each
        for _, module in names.modules()
        for each in list(vars(module).values())
        if names.home(each)
    }
    for holder in held.values():
        # Not by `isinstance` or `vars`, which ask a proxy or a metaclass.
        is_a_class = issubclass(type(holder), type)
        for name, member in (
            list(type.__getattribute__(holder, "__dict__").items()) if is_a_class else [("", holder)]
        ):
            for function in _functions_in(member):
                places[function.__code__].append(_Place(function, holder, name, member))
    return places


def _functions_in(member: Any) -> Iterator[FunctionType]:
    waiting = [member]
    for each in waiting:
        if type(each) is FunctionType:
            yield each
        for part in ("__func__", "fget", "fset", "__wrapped__") if len(waiting) < 10 else ():
            with contextlib.suppress(Exception):
                waiting.append(object.__getattribute__(each, part))


class CallRecorder:
    """For one test. An object is written as the calls that made and changed it."""

    def __init__(
        self, names: Names, places: Mapping[CodeType, list[_Place]], watched: Mapping[str, set[int]]
    ):
        self._names, self._places, self._watched = names, places, watched
        self._speller = Speller(names, guesses=True)
        self._history: list[str] = []
        #: Kept alive, so that no id is given out twice.
        self._values: dict[str, Any] = {}
        self._outer: _Call | None = None
        self._inner: list[_Call] = []
        self._started: set[FrameType] = set()
        self._calls = self._inner_calls = 0
        self.seeds: list[Seed] = []
        self.lines: set[tuple[str, int]] = set()

    def on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        code = frame.f_code
        path = path_of(code.co_filename)
        if path is None or not self._names.is_source(path):
            return None
        if self._outer is None:
            self._outer = _Call(frame)
            self._calls += 1
            if self._calls <= _MOST_CALLS and frame not in self._started:
                self._write(self._outer, hoists=True)
            if code.co_flags & inspect.CO_GENERATOR:
                self._started.add(frame)
        elif (
            path in self._watched
            and self._inner_calls < _MOST_INNER_CALLS
            and self._holds_watched(path, code)
        ):
            self._inner_calls += 1
            self._inner.append(call := _Call(frame))
            self._write(call, hoists=False)
        elif path not in self._watched:
            return None
        frame.f_trace_lines = path in self._watched
        return self._on_event

    def _holds_watched(self, path: str, code: CodeType) -> bool:
        return code in self._places and not self._watched[path].isdisjoint(
            line for _, line in findlinestarts(code)
        )

    def _on_event(self, frame: FrameType, event: str, arg: Any) -> Any:
        if event == "line":
            path = path_of(frame.f_code.co_filename) or ""
            if frame.f_lineno in self._watched[path]:
                for lines in (self.lines, *(call.lines for call in (self._outer, *self._inner) if call)):
                    lines.add((path, frame.f_lineno))
        elif event == "return" and self._inner and self._inner[-1].frame is frame:
            self._keep(self._inner.pop(), "inner")
        elif event == "return" and self._outer and self._outer.frame is frame:
            call, self._outer = self._outer, None
            if call.statements:
                self._remember(call, arg)
        return self._on_event

    def _remember(self, call: _Call, returned: Any) -> None:
        is_lazy = call.frame.f_code.co_flags & inspect.CO_GENERATOR
        if is_lazy:  # Its later lines run outside this call.
            path = path_of(call.frame.f_code.co_filename) or ""
            own = {line for _, line in findlinestarts(call.frame.f_code)} & self._watched.get(path, set())
            call.lines |= {(path, line) for line in own if line}
        made = returned if call.makes is None else call.makes
        is_new = not (
            is_lazy or type(made) in _PLAIN or id(made) in self._speller.variables or self._names.home(made)
        )
        if is_new and isinstance(ast.parse(call.statements[-1]).body[0], ast.Expr):
            word = type(made).__name__ if path_of_module(type(made).__module__) else "result"
            call.statements[-1] = f"{self._variable(word, made)} = {call.statements[-1]}"
        self._keep(call, "call")
        self._history += call.statements

    def _keep(self, call: _Call, origin: Any) -> None:
        # The first few are kept in any case, for mutants that no line leads to.
        if not (call.statements and (call.lines or (origin == "call" and len(self.seeds) < _ANY_CALLS))):
            return
        statements, wanted = list(call.statements), self._variables_in(" ".join(call.statements))
        # The outer call has not ended, so its arguments' variables are in no history yet.
        given = self._outer.statements[:-1] if self._outer else []
        for statement in reversed([*self._history, *given]):
            used = self._variables_in(statement)
            # With no room left, only what makes the variables is kept.
            has_room = len(statements) < _MOST_STATEMENTS or statement.partition(" = ")[0] in wanted
            if used & wanted and has_room:
                statements.insert(0, statement)
                wanted |= used
        script = Script(tuple(self._speller.imports.values()), "\n".join(statements))
        self.seeds.append(Seed(script, origin, sorted(call.lines)))

    def _variables_in(self, statement: str) -> set[str]:
        return self._values.keys() & re.findall(r"(?<![\w.'])\w+", statement)

    def _variable(self, word: str, value: Any) -> str:
        stem = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", word).strip("_").lower() or "value"
        name, number = stem, 1
        while name in self._values or name in self._names.taken or keyword.iskeyword(name):
            number += 1
            name = f"{stem}{number}"
        self._values[name], self._speller.variables[id(value)] = value, name
        return name

    def _write(self, call: _Call, hoists: bool) -> None:
        # No test vouches for an inner call's input, so it need not be whole.
        known, self._speller.cuts = set(self._values), not hoists
        try:
            call.statements.append(self._expression(call, hoists))
            ast.parse(call.statements[-1])
        except Exception:  # Looking at the project's objects runs its code.
            call.statements = []
            for name in self._values.keys() - known:
                del self._speller.variables[id(self._values.pop(name))]

    def _expression(self, call: _Call, hoists: bool) -> str:
        frame, spell = call.frame, self._speller.source
        place, code, values = self._place_of(frame), frame.f_code, frame.f_locals
        given = []
        for parameter in inspect.signature(place.function, follow_wrapped=False).parameters.values():
            value = values[parameter.name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                given += [("value", each, False) for each in value]
            elif parameter.kind is parameter.VAR_KEYWORD:
                given += [(name, each, True) for name, each in value.items()]
            else:
                before_more = (
                    code.co_flags & inspect.CO_VARARGS and parameter.kind is not parameter.KEYWORD_ONLY
                )
                by_place = before_more or parameter.kind is parameter.POSITIONAL_ONLY
                if by_place or value is not parameter.default:
                    is_optional = (
                        parameter.default is not parameter.empty or parameter.kind is parameter.KEYWORD_ONLY
                    )
                    given.append((parameter.name, value, is_optional and not by_place))
        is_bound = place.name and (place.name == "__new__" or not isinstance(place.member, staticmethod))
        receiver = given.pop(0)[1] if is_bound else place.holder
        parts = []
        for name, value, by_keyword in given:
            text = spell(value)
            # In a variable, so that a change to it shows.
            if hoists and type(value) not in _PLAIN and not callable(value) and not text.isidentifier():
                call.statements.append(f"{self._variable(name, value)} = {text}")
            parts.append(f"{name}={spell(value)}" if by_keyword else spell(value))
        listed = ", ".join(parts)
        if place.name == "__init__":
            call.makes = receiver
            return f"{spell(type(receiver))}({listed})"
        if place.name in ("", "__new__", "__call__"):
            return f"{spell(receiver)}({listed})"
        if place.name in _SYNTAX:
            return _SYNTAX[place.name].format(spell(receiver), *parts)
        if isinstance(place.member, property):
            return f"{spell(receiver)}.{place.name}" + (f" = {listed}" if parts else "")
        if place.name.startswith("__"):
            raise Unwritable
        return f"{spell(receiver)}.{place.name}({listed})"

    def _place_of(self, frame: FrameType) -> _Place:
        made = [_Place(each, each) for each in self._values.values() if type(each) is FunctionType]
        for place in [*self._places.get(frame.f_code, ()), *made]:
            # One decorator's wrappers share their code, and differ in what they hold.
            cells = zip(frame.f_code.co_freevars, place.function.__closure__ or ())
            if place.function.__code__ is frame.f_code and all(
                frame.f_locals[n] is c.cell_contents for n, c in cells
            ):
                return place
        raise Unwritable
