"""Writes a live value as source."""

from __future__ import annotations

import ast
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import inspect
import io
import math
import pathlib
import re
import sys
import typing
from functools import cache
from keyword import iskeyword
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from mutweb_contract.probe_messages import PROJECT
from mutweb_runner.inputs.in_django import objects
from mutweb_runner.inputs.in_django.parts import is_a_model
from mutweb_runner.inputs.naming import Names, Unwritable, path_of_module
from mutweb_runner.startup import COPY, inside

MOST_ITEMS, MOST_CHARACTERS, _DEEPEST = 64, 1500, 6
_MOST_CELLS = 1_000_000
_START_OF_TEXT, _START_OF_BYTES = 1000, 200
_BRACKETS: dict[type, str] = {list: "[{}]", tuple: "({})", set: "{{{}}}", frozenset: "frozenset({{{}}})"}
_DATES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta, datetime.timezone)


class Speller:
    def __init__(self, names: Names, guesses: bool = False) -> None:
        self.names = names
        #: Whether an object is made again from its attributes, which may lose some of its state.
        self.guesses = guesses
        #: Whether only the start of a long text or of many bytes is written, as of a file's content.
        self.cuts = False
        #: By the name that each binds.
        self.imports: dict[str, str] = {}
        #: Values that a script already holds in a variable, by id.
        self.variables: dict[int, str] = {}

    def source(self, value: Any, depth: int = 0) -> str:
        if id(value) in self.variables:
            return self.variables[id(value)]
        if depth > _DEEPEST or len(text := self._source(value, depth + 1)) > MOST_CHARACTERS:
            raise Unwritable
        return text

    def named(self, value: Any, alias: str | None = None) -> str:
        if isinstance(value, ModuleType):
            module, _, name = value.__name__.rpartition(".")
            if alias and alias != name:
                module, name = "", value.__name__
        elif home := self.names.home(value):
            module, name = home
        else:
            raise Unwritable
        bound = alias or name
        if (module, bound) != ("builtins", name):
            statement = f"from {module} import {name}" if module else f"import {name}"
            statement += f" as {bound}" if bound != name else ""
            if self.imports.setdefault(bound, statement) != statement:
                raise Unwritable
        return bound

    def _source(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind is str and "/pytest-of-" in value:  # It is gone when its test ends.
            raise Unwritable
        if kind is str and inside(value, COPY):
            return repr(PROJECT + value[len(COPY) :])
        if kind is pathlib.PosixPath:
            return f"{self.named(pathlib.Path)}({self._source(str(value), depth)})"
        if (
            self.cuts
            and kind in (str, bytes, bytearray)
            and len(repr(value[:MOST_CHARACTERS])) > MOST_CHARACTERS
        ):
            return repr(value[: _START_OF_TEXT if kind is str else _START_OF_BYTES])
        if value is None or value is ... or kind in (bool, int, str, bytes, bytearray, complex, range):
            return "..." if value is ... else repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        if kind in (*_BRACKETS, dict):
            return self._container(value, depth)
        if isinstance(value, enum.Enum) and value.name in kind.__members__:
            return f"{self.named(kind)}.{value.name}"
        if isinstance(value, ModuleType) or self.names.home(value):
            return self.named(value)
        if kind.__module__ in ("typing", "types", "dataclasses") and (hint := self._type_hint(value, depth)):
            return hint
        if kind is FunctionType and value.__name__ == "<lambda>":
            return _lambda(value)
        if kind in _DATES and type(getattr(value, "tzinfo", None)) in (type(None), datetime.timezone):
            return repr(value).replace("datetime.", f"{self.named(datetime, 'dt')}.")
        if kind.__module__.partition(".")[0] in ("numpy", "torch"):
            return self._array(value, depth)
        if is_a_model(kind):
            return self._row(value, depth)
        try:
            positional, keywords = _arguments(value)
        except Unwritable:
            if not (self.guesses and self.names.is_source(path_of_module(kind.__module__))):
                raise
            positional, keywords = _guessed_arguments(value)
        parts = [self.source(each, depth) for each in positional]
        parts += [f"{name}={self.source(each, depth)}" for name, each in keywords.items()]
        maker = f"{self.named(re)}.compile" if kind is re.Pattern else self.named(kind)
        return f"{maker}({', '.join(parts)})"

    def _row(self, value: Any, depth: int) -> str:
        """One that was saved is saved again."""
        if not self.guesses:
            raise Unwritable
        given = ", ".join(f"{name}={self.source(each, depth)}" for name, each in objects.given_fields(value))
        saving = "" if value._state.adding else f".{type(value)._default_manager.name}.create"
        return f"{self.named(type(value))}{saving}({given})"

    def _type_hint(self, value: Any, depth: int) -> str | None:
        origin, parts = typing.get_origin(value), typing.get_args(value)
        if type(value) is dataclasses.InitVar:
            origin, parts = dataclasses.InitVar, (value.type,)
        if origin is None:
            name = getattr(value, "_name", None) or ""
            return f"{self.named(typing)}.{name}" if getattr(typing, name, None) is value else None
        listed = [self.source(None if each is type(None) else each, depth) for each in parts]
        if type(value).__name__ == "UnionType":
            return " | ".join(listed)
        alias = getattr(typing, getattr(value, "_name", None) or "", None)
        is_alias = alias is not None and typing.get_origin(alias) is origin
        generic = f"{self.named(typing)}.{value._name}" if is_alias else self.source(origin, depth)
        return f"{generic}[{', '.join(listed)}]" if listed else generic

    def _container(self, value: Any, depth: int) -> str:
        if len(value) > MOST_ITEMS:
            raise Unwritable
        if type(value) is dict:
            pairs = (f"{self.source(key, depth)}: {self.source(each, depth)}" for key, each in value.items())
            return f"{{{', '.join(pairs)}}}"
        items = [self.source(each, depth) for each in value]
        if isinstance(value, (set, frozenset)):
            return _BRACKETS[type(value)].format(", ".join(sorted(items))) if items else repr(value)
        return _BRACKETS[type(value)].format(
            ", ".join(items) + "," * (type(value) is tuple and len(items) == 1)
        )

    def _array(self, value: Any, depth: int) -> str:
        if type(value).__name__ == "dtype" and type(value).__module__ == "torch":
            return f"{self.named(sys.modules['torch'])}{str(value).removeprefix('torch')}"
        if not hasattr(value, "tolist"):
            raise Unwritable
        if math.prod(value.shape) > MOST_ITEMS:
            return self._stand_in(value)
        items, dtype = self.source(value.tolist(), depth), str(value.dtype)
        if dtype.endswith("float32"):  # Its further digits are those of the conversion.
            items = re.sub(
                r"\d+\.\d{6,}(e-?\d+)?", lambda number: repr(float(f"{float(number[0]):.7g}")), items
            )
        if dtype.startswith("torch."):
            more = "" if dtype in ("torch.float32", "torch.int64", "torch.bool") else f", dtype={dtype}"
            more += ", requires_grad=True" if value.requires_grad else ""
            return f"{self.named(sys.modules['torch'])}.tensor({items}{more})"
        more = "" if dtype in ("float64", "int64", "bool") else f", dtype={dtype!r}"
        return f"{self.named(sys.modules['numpy'], 'np')}.array({items}{more})" if value.shape else items

    def _stand_in(self, value: Any) -> str:
        """For one that is too large to write out: random floats, negative only if it has such."""
        dtype, lengths = str(value.dtype), ", ".join(map(str, value.shape))
        if math.prod(value.shape) > _MOST_CELLS or not dtype.endswith(("torch.float32", "float64")):
            raise Unwritable
        drawing = "randn" if (value < 0).any() else "rand"
        if not dtype.startswith("torch."):
            return f"{self.named(sys.modules['numpy'], 'np')}.random.{drawing}({lengths})"
        more = (
            ", dtype=torch.float64" * (dtype == "torch.float64")
            + ", requires_grad=True" * value.requires_grad
        )
        return f"{self.named(sys.modules['torch'])}.{drawing}({lengths}{more})"


def _arguments(value: Any) -> tuple[list[Any], dict[str, Any]]:
    """Those from which its class makes it again."""
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        fields = [each for each in dataclasses.fields(kind) if each.init]
        return [], {f.name: getattr(value, f.name) for f in fields if getattr(value, f.name) is not f.default}
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return list(value), {}
    if kind in (decimal.Decimal, fractions.Fraction) or kind.__module__.startswith(("uuid", "ipaddress")):
        return [str(value)], {}
    if kind in (io.StringIO, io.BytesIO):
        return [value.getvalue()] if value.getvalue() else [], {}
    if kind in (collections.OrderedDict, collections.Counter):
        return [dict(value)], {}
    if kind is collections.deque:
        return [list(value)], {"maxlen": value.maxlen} if value.maxlen else {}
    if kind is SimpleNamespace and all(each.isidentifier() and not iskeyword(each) for each in vars(value)):
        return [], vars(value)
    if kind is slice:
        return [value.start, value.stop, value.step], {}
    if kind is re.Pattern:
        return [value.pattern, *filter(None, [value.flags & ~re.UNICODE.value])], {}
    if isinstance(value, BaseException):
        return list(value.args), {}
    raise Unwritable


def _guessed_arguments(value: Any) -> tuple[list[Any], dict[str, Any]]:
    """The attributes that are named like its constructor's parameters."""
    slots = [name for each in type(value).__mro__ for name in vars(each).get("__slots__", ())]
    held = {name: getattr(value, name, None) for name in slots} | getattr(value, "__dict__", {})
    held = {name.lstrip("_"): each for name, each in held.items()}
    positional, keywords = [], {}
    for name, parameter in list(inspect.signature(type(value).__init__).parameters.items())[1:]:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        is_required = parameter.default is parameter.empty
        if is_required and name not in held:
            raise Unwritable
        if is_required and parameter.kind is not parameter.KEYWORD_ONLY:
            positional.append(held[name])
        elif held.get(name, parameter.default) is not parameter.default:
            keywords[name] = held[name]
    return positional, keywords


def _lambda(function: FunctionType) -> str:
    code = function.__code__
    found = [node for node in _lambdas(code.co_filename) if node.lineno == code.co_firstlineno]
    free = inspect.getclosurevars(function)
    if free.nonlocals or free.globals:
        raise Unwritable
    for node in found:
        made = eval(compile(ast.Expression(node), code.co_filename, "eval"), {}).__code__
        if (made.co_code, made.co_consts, made.co_names) == (code.co_code, code.co_consts, code.co_names):
            return ast.unparse(node)
    raise Unwritable


@cache
def _lambdas(filename: str) -> list[ast.Lambda]:
    with open(filename, "rb") as file:
        return [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.Lambda)]
