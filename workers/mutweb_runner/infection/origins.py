"""Where a mutant first departs from the original, and with what value."""

from __future__ import annotations

import ast
import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from mutweb_runner.infection.replaying import Replay, Unknown, is_empty, same
from mutweb_runner.infection.spots import Spot, name_of, reading_of, recipe_of

#: What a variable or an attribute holds when the statement that sets it is gone.
UNSET = object()


@dataclass
class Origin:
    spot: Spot
    #: From the value that the spot has, the one that it would have.
    instead: Callable[[Replay, Any], Any]
    #: It leaves out a call, so an equal value does not prove that nothing changed.
    skips_a_call: bool = False


def origin_of(old: ast.AST, new: ast.AST, spots: Mapping[ast.AST, Spot]) -> Origin | None:
    if isinstance(old, (ast.Assign, ast.AnnAssign)) and isinstance(new, ast.Pass) and old.value:
        return _unassigned(old.targets[0] if isinstance(old, ast.Assign) else old.target, spots[old.value])
    if isinstance(old, ast.AugAssign) and isinstance(old.op, (ast.Add, ast.Sub, ast.BitOr)):
        return Origin(spots[old.value], lambda _, value: value if is_empty(value) else None)
    if old not in spots or not isinstance(new, ast.expr):
        return None
    spot = spots[old]
    if isinstance(old, ast.Call) and isinstance(new, ast.Call) and len(new.keywords) < len(old.keywords):
        kept = {keyword.arg for keyword in new.keywords}
        dropped = next(keyword for keyword in old.keywords if keyword.arg not in kept)
        return _defaulted(spots[old.func], dropped.arg or "", spots[dropped.value])

    @cache
    def recipe() -> Any:
        keys = defaultdict(list)
        for part in spot.family():
            keys[ast.dump(part.node)].append(part.key)
        # Parts with the same text, as in `pop() - pop()`, are matched in their order.
        return recipe_of(new, lambda part: twins.pop(0) if (twins := keys[ast.dump(part)]) else None)

    return Origin(spot, lambda replay, _: replay.value_of(recipe()), _calls_in(new) < _calls_in(old))


def _calls_in(node: ast.AST) -> int:
    return sum(isinstance(part, (ast.Call, ast.Await, ast.Yield, ast.YieldFrom)) for part in ast.walk(node))


def _unassigned(target: ast.expr, value: Spot) -> Origin | None:
    if not name_of(target):
        return None

    def held_before(replay: Replay, _value: Any) -> Any:
        try:
            return replay.value_of(reading_of(target))
        except (AttributeError, NameError):
            return UNSET

    return Origin(value, held_before, _calls_in(value.node) > 0)


def _defaulted(function: Spot, keyword: str, argument: Spot) -> Origin:
    def default(replay: Replay, value: Any) -> Any:
        try:
            found = inspect.signature(replay[function.key]).parameters[keyword].default
        except (KeyError, TypeError, ValueError):
            raise Unknown from None
        if found is inspect.Parameter.empty:
            raise TypeError(keyword)
        return value if same(found, value) else found

    return Origin(argument, default)
