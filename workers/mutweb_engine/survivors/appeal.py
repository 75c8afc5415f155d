"""How likely a survivor is to be worth a test, beyond what its operator says. 1 is neutral.

The factors are judgements, made beside model-labelled survivors of the benchmarks' development packages.
"""

import math
import re
from collections.abc import Callable

import libcst as cst

from mutweb_engine.survivors.base import Change
from mutweb_engine.syntax import last_name, targets_of

#: For an expression none of whose several mutants is killed: often nothing depends on it at all.
INERT_EXPRESSION = 0.7

_PRIVATE = re.compile(r"(^|[./])_(?!_\w+__)")


def has_a_private_part(name: str) -> bool:
    return bool(_PRIVATE.search(name))


def _is_private(change: Change) -> bool:
    """Callers may never pass what would tell it from the original."""
    return has_a_private_part(change.site.scope())


def _is_in_a_private_module(change: Change) -> bool:
    return has_a_private_part(change.site.tree.source.path)


def _drops_a_callers_argument(change: Change) -> bool:
    node = change.site.node
    functions = [one for one in change.site.definitions() if isinstance(one, cst.FunctionDef)][-1:]
    given = {p.name.value for one in functions for p in [*one.params.params, *one.params.kwonly_params]}
    return isinstance(node, cst.Arg) and isinstance(node.value, cst.Name) and node.value.value in given


def _is_in_a_result(change: Change) -> bool:
    return isinstance(change.statement.node, cst.Return)


def _is_in_a_table(change: Change) -> bool:
    return isinstance(change.site.parent_node, cst.DictElement)


def _removes_a_local_assignment(change: Change) -> bool:
    return any(isinstance(target, cst.Name) for target in targets_of(change.site.node))


def _is_a_fallback(change: Change) -> bool:
    """The `1` of `day or 1`, or a branch that is taken for None: often no input reaches it."""
    node, parent = change.site.node, change.site.parent_node
    after_or = isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or)
    is_literal = isinstance(node, cst.BaseNumber | cst.SimpleString)
    return (after_or and is_literal) or change.operator == "conditional-expression"


def _moves_a_boundary(change: Change) -> bool:
    return change.moved_boundary is not None


def _flips_a_passed_flag(change: Change) -> bool:
    return last_name(change.site.node) in ("True", "False") and isinstance(change.site.parent_node, cst.Arg)


_FACTORS: dict[Callable[[Change], bool], float] = {
    _drops_a_callers_argument: 1.5,
    _is_in_a_table: 1.5,
    _is_in_a_result: 1.2,
    _moves_a_boundary: 0.85,
    _flips_a_passed_flag: 0.8,
    _is_in_a_private_module: 0.8,
    _is_private: 0.75,
    _removes_a_local_assignment: 0.7,
    _is_a_fallback: 0.7,
}


def appeal_of(change: Change) -> float:
    return math.prod(factor for holds, factor in _FACTORS.items() if holds(change))
