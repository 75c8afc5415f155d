"""Works an expression out again from the values that its parts had, calling nothing that acts."""

from __future__ import annotations

import ast
import datetime
import decimal
import math
import operator
import os
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from types import BuiltinFunctionType, CodeType, FrameType, MappingProxyType
from typing import Any

from mutweb_runner.infection.spots import CALL, GROW, ITEM, Spot

_SCALARS = (str, bytes, int, float, bool, complex, type(None), type, range, slice, decimal.Decimal)
_TIMES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
_CONTAINERS = (tuple, list, dict, set, frozenset, bytearray, MappingProxyType)
_FIXED = (*_SCALARS, *_TIMES, tuple, frozenset, re.Pattern, re.Match)
_READING_METHODS = {"get", "count", "index", "keys", "values", "items", "copy"}
_SIZED = (str, bytes, range, *_CONTAINERS)
#: These do not go through their arguments' items.
_INSPECTING = {id(each) for each in (len, bool, str, isinstance, issubclass, hasattr, getattr, callable)}
_COMPUTING = {
    id(function)
    for function in [
        *(int, float, complex, range, slice, decimal.Decimal, *_TIMES, tuple, list, set, frozenset),
        *(
            min,
            max,
            abs,
            round,
            sum,
            sorted,
            any,
            all,
            divmod,
            ord,
            chr,
            hex,
            format,
            os.path.join,
            os.getenv,
        ),
        *(re.compile, re.match, re.fullmatch, re.search, re.split, re.findall, re.sub, re.escape),
        *(each for name, each in vars(math).items() if name not in ("factorial", "comb", "perm")),
    ]
}
#: Items and levels of a value that are compared.
_MOST_ITEMS, _MOST_LEVELS = 500, 6
#: Cells, items or bits of a value. Each mutant would compute, and may keep, a copy.
_LARGE = 100_000


class Unknown(Exception):
    """Only running the mutant would tell."""


def _is_plain(value: Any) -> bool:
    """Anything else might be called back or drained, or take long."""
    return type(value) in (*_FIXED, *_CONTAINERS, re.RegexFlag) and not (callable(value) or is_large(value))


def _call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    # A function of torch has the owner None.
    owner = function.__self__ if isinstance(function, BuiltinFunctionType) else None
    is_reading = type(owner) in _CONTAINERS and function.__name__ in _READING_METHODS
    is_method = type(owner) in _FIXED and owner is not None and type(owner) is not type
    given = [*arguments, *keywords.values()]
    # A number may be a width, as in `ljust`.
    is_wide = is_method and any(type(each) is int and each > _LARGE for each in given)
    is_computing = (is_method or id(function) in _COMPUTING) and not is_wide and all(map(_is_plain, given))
    if not (id(function) in _INSPECTING or is_computing or is_reading):
        raise Unknown
    return function(*arguments, **keywords)


def _grow(operation: str, left: Any, right: Any) -> Any:
    for one, times in [(left, right), (right, left)] if operation == "mul" else [(left, right)]:
        repeats = type(one) in _SIZED if operation == "mul" else type(one) is int
        if repeats and type(times) is int and times * _size(one) > _LARGE:
            raise Unknown
    return getattr(operator, operation)(left, right)


def _item(container: Any, key: Any) -> Any:
    # A defaultdict or a cache changes when it is read.
    if type(container) not in (*_CONTAINERS, *_FIXED) and not _is_array(container):
        raise Unknown
    # On a GPU an index out of bounds is no exception: it ends the process's use of the device.
    if getattr(container, "is_cuda", False) and not all(map(_is_checked_at_once, _parts_of(key))):
        raise Unknown
    return container[key]


def _parts_of(key: Any) -> tuple[Any, ...]:
    return key if type(key) is tuple else (key,)


def _is_checked_at_once(index: Any) -> bool:
    return type(index) in (int, slice) or index is None or index is ...


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__") and hasattr(type(value), "shape")


def _size(value: Any) -> int:
    if _is_array(value):
        return int(math.prod(value.shape))
    return len(value) if type(value) in _SIZED else value.bit_length() if type(value) is int else 1


def is_large(value: Any) -> bool:
    return _size(value) > _LARGE


class Replay:
    """The names of a recipe. A part that the run skipped, as after `and`, is worked out when needed."""

    def __init__(self, frame: FrameType, spots: Mapping[str, Spot], *values: dict[str, Any]) -> None:
        self._frame, self._spots = frame, spots
        self._values = ChainMap(*values, {CALL: _call, ITEM: _item, GROW: _grow})

    def value_of(self, recipe: CodeType | None) -> Any:
        if recipe is None:
            raise Unknown
        return eval(recipe, self._frame.f_globals, self)  # type: ignore[arg-type]

    def __getitem__(self, name: str) -> Any:
        if name in self._values:
            value: Any = self._values[name]
        elif name in self._spots:
            value = self._of_skipped(self._spots[name])
        else:
            value = self._frame.f_locals[name]
        # Reading an iterator would use it up.
        if isinstance(value, Iterator) or (_is_array(value) and is_large(value)):
            raise Unknown
        return value

    def _of_skipped(self, spot: Spot) -> Any:
        """The original may have skipped it because it would hang, so only quick work is done."""
        node = spot.node
        if isinstance(node, ast.Attribute):
            owner = self[spot.parts[0].key]
            is_safe = _is_plain(owner) or node.attr in getattr(owner, "__dict__", ())
        elif isinstance(node, (ast.BoolOp, ast.IfExp)) or _compares_identities(node):
            is_safe = True
        elif isinstance(node, ast.Call):
            function, *arguments = (self[part.key] for part in spot.parts)
            is_safe = function is isinstance or (all(map(_is_plain, arguments)) and not _matches(function))
        else:
            is_safe = all(_is_plain(self[part.key]) for part in spot.parts)
        return self.value_of(spot.recipe if is_safe else None)


def _matches(function: Any) -> bool:
    """Even a short text can keep a regular expression busy for years."""
    return (
        getattr(function, "__module__", None) == "re" or type(getattr(function, "__self__", 0)) is re.Pattern
    )


def _compares_identities(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) and all(isinstance(each, (ast.Is, ast.IsNot)) for each in node.ops)


def same(one: Any, other: Any, levels: int = _MOST_LEVELS) -> bool:
    if one is other:
        return True
    if type(one) is not type(other) or not levels:
        return False
    if type(one) in (tuple, list) and len(one) == len(other) <= _MOST_ITEMS:
        return all(same(*pair, levels - 1) for pair in zip(one, other))
    if type(one) is re.Match:
        return bool(one.regs == other.regs and one.string == other.string)
    try:
        equal = one == other
        return bool(equal.all() if hasattr(type(equal), "all") else equal)
    except Exception:
        return False


def is_empty(value: Any) -> bool:
    return type(value) in (*_SCALARS, *_CONTAINERS) and not value
