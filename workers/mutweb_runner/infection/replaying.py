"""Works an expression out again from the values that its parts had, calling nothing that acts."""

from __future__ import annotations

import datetime
import decimal
import math
import os
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from types import BuiltinFunctionType, CodeType, FrameType, MappingProxyType
from typing import Any

from mutweb_runner.infection.spots import CALL, ITEM, Spot

_SCALARS = (str, bytes, int, float, bool, complex, type(None), type, range, slice, decimal.Decimal)
_TIMES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
_CONTAINERS = (tuple, list, dict, set, frozenset, bytearray, MappingProxyType)
_FIXED = (*_SCALARS, *_TIMES, tuple, frozenset, re.Pattern, re.Match)
_READING_METHODS = {"get", "count", "index", "keys", "values", "items", "copy", "union", "intersection"}
_HARMLESS = {
    id(function)
    for function in [
        *(*_SCALARS, *_TIMES, *_CONTAINERS),
        *(len, min, max, abs, round, sum, sorted, any, all, divmod, pow, ord, chr, hex, format),
        *(isinstance, issubclass, hasattr, getattr, callable, os.path.join, os.getenv),
        *(re.compile, re.match, re.fullmatch, re.search, re.split, re.findall, re.sub, re.escape),
        *vars(math).values(),
    ]
}
_CALLING_BACK = {id(min), id(max), id(sorted), id(re.sub)}
#: Items and levels of a value that are compared.
_MOST_ITEMS, _MOST_LEVELS = 500, 6
#: Of an array or a tensor. Each mutant would compute, and may keep, a copy.
_MOST_CELLS = 100_000


class Unknown(Exception):
    """Only running the mutant would tell."""


def _call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    given = [*arguments, *keywords.values()]
    is_method = isinstance(function, BuiltinFunctionType) and (
        type(function.__self__) in _FIXED
        or (type(function.__self__) in _CONTAINERS and function.__name__ in _READING_METHODS)
    )
    calls_back = (is_method or id(function) in _CALLING_BACK) and any(map(callable, given))
    if calls_back or not (is_method or id(function) in _HARMLESS):
        raise Unknown
    return function(*arguments, **keywords)


def _item(container: Any, key: Any) -> Any:
    # A defaultdict or a cache changes when it is read.
    if type(container) not in (*_CONTAINERS, *_FIXED) and not _is_array(container):
        raise Unknown
    return container[key]


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__") and hasattr(type(value), "shape")


class Replay:
    """The names of a recipe. A part that the run skipped, as after `and`, is worked out when needed."""

    def __init__(self, frame: FrameType, spots: Mapping[str, Spot], *values: dict[str, Any]) -> None:
        self._frame, self._spots = frame, spots
        self._values = ChainMap(*values, {CALL: _call, ITEM: _item})

    def value_of(self, recipe: CodeType | None) -> Any:
        if recipe is None:
            raise Unknown
        return eval(recipe, self._frame.f_globals, self)  # type: ignore[arg-type]

    def __getitem__(self, name: str) -> Any:
        if name in self._values:
            value: Any = self._values[name]
        elif name in self._spots:
            value = self.value_of(self._spots[name].recipe)
        else:
            value = self._frame.f_locals[name]
        # Reading an iterator would use it up.
        if isinstance(value, Iterator) or (_is_array(value) and math.prod(value.shape) > _MOST_CELLS):
            raise Unknown
        return value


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
