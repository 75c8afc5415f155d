"""`<` against `<=` and the like, where equal operands make no difference."""

import ast
import re
from collections.abc import Sequence

import libcst as cst

from mutweb_contract.findings import Status
from mutweb_engine.site import Site
from mutweb_engine.survivors.base import Change, pattern
from mutweb_engine.syntax import statements_in

_EXITS = (cst.Return, cst.Raise, cst.Continue, cst.Break)
_BOUND = re.compile(r"([\w.]+) *([<>]) *([-\w.]+)")
_REPEATED_OR_LATER = (cst.While, cst.For, cst.BaseComp, cst.Lambda, cst.FunctionDef)
_EMPTY = cst.Module([])


@pattern(
    "tie",
    "When the operands are equal, both branches give the same result, as in `a if a <= b else b`.",
    "relational",
    status=Status.EQUIVALENT,
)
def tie(change: Change) -> bool:
    comparison, site = change.moved_boundary, change.site
    if not comparison or len(comparison.comparisons) > 1:
        return False
    test = next(outer for outer in site.outward() if not _is_within_a_test(outer))
    decides = getattr(test.parent_node, "test", None) is test.node
    branches = _branches(test.parent) if test.parent and decides else None
    if branches is None:
        return False
    try:
        sides = comparison.left, comparison.comparisons[0].comparator
        left, right = (ast.parse(f"({site.code(side)})", mode="eval").body for side in sides)
        tied = _Tied(*((right, left) if isinstance(left, ast.Constant) else (left, right)))
        one, other = ([tied.visit(_parsed(part)) for part in branch] for branch in branches)
    except (SyntaxError, ValueError):  # Newer than this Python, or a number too long to print.
        return False
    return [ast.dump(part) for part in one if part] == [ast.dump(part) for part in other if part]


@pattern(
    "excluded-boundary",
    "An earlier check has already dealt with equal operands.",
    "relational",
    status=Status.EQUIVALENT,
)
def excluded_boundary(change: Change) -> bool:
    comparison, site = change.moved_boundary, change.site
    if not comparison or len(comparison.comparisons) > 1:
        return False
    operands = {site.code(comparison.left), site.code(comparison.comparisons[0].comparator)}

    def compares(test: cst.BaseExpression, *operators: type[cst.BaseCompOp]) -> bool:
        if not isinstance(test, cst.Comparison) or len(test.comparisons) > 1:
            return False
        target = test.comparisons[0]
        same = {site.code(test.left), site.code(target.comparator)} == operands
        return same and isinstance(target.operator, operators)

    equal = (cst.Equal, cst.LessThanEqual, cst.GreaterThanEqual)
    for inner in site.outward():
        outer, before = inner.parent_node, inner.previous_statement()
        if isinstance(inner.node, _REPEATED_OR_LATER):
            return False
        if isinstance(outer, cst.If | cst.IfExp):
            if inner.node is outer.orelse and compares(outer.test, *equal):
                return True
            if inner.node is outer.body and compares(outer.test, cst.NotEqual):
                return True
        if before:
            # Any other statement in between might have changed an operand.
            leaves = isinstance(before, cst.If) and isinstance(statements_in(before.body)[-1], _EXITS)
            return leaves and isinstance(before, cst.If) and compares(before.test, *equal)
    return False


def _is_within_a_test(site: Site) -> bool:
    return isinstance(site.parent_node, cst.BooleanOperation | cst.UnaryOperation)


def _branches(decision: Site) -> tuple[Sequence[cst.CSTNode], Sequence[cst.CSTNode]] | None:
    node = decision.node
    if isinstance(node, cst.IfExp):
        return [node.body], [node.orelse]
    if not isinstance(node, cst.If):
        return None
    taken, rest = statements_in(node.body), node.orelse
    if isinstance(rest, cst.If) and _is_other_bound(rest, node):
        rest = rest.orelse
    if isinstance(rest, cst.If):
        return None
    if rest:
        return taken, statements_in(rest.body)
    if not isinstance(taken[-1], _EXITS):
        return taken, []
    nearest = decision.later_statements()[: len(taken) + 1]
    following = [one for one in nearest if not _is_other_bound(one, node)]
    return taken, following[: len(taken)]


def _is_other_bound(statement: cst.CSTNode, first: cst.If) -> bool:
    """As `if x > high` is after `if x < low`: a value that ties with one bound is within the other."""
    if not isinstance(statement, cst.If):
        return False
    one, other = (_BOUND.fullmatch(_EMPTY.code_for_node(each.test)) for each in (first, statement))
    is_clause = statement is first.orelse or not statement.orelse
    if not (is_clause and one and other and one[1] == other[1] and one[2] != other[2]):
        return False
    low, high = (one[3], other[3]) if one[2] == "<" else (other[3], one[3])
    return not (low.isdigit() and high.isdigit()) or (len(low), low) <= (len(high), high)


def _parsed(node: cst.CSTNode) -> ast.stmt:
    code = _EMPTY.code_for_node(node)
    return ast.parse(f"({code})" if isinstance(node, cst.BaseExpression) else code).body[0]


class _Tied(ast.NodeTransformer):
    """Simplifies code on the assumption that two expressions are equal."""

    def __init__(self, replaced: ast.expr, replacement: ast.expr) -> None:
        self._replaced, self._replacement = ast.unparse(replaced), replacement

    def visit(self, node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.expr) and ast.unparse(node) == self._replaced:
            return self._replacement
        node = self.generic_visit(node)
        match node:
            case ast.Assign(targets=[target], value=value) if ast.unparse(target) == ast.unparse(value):
                return None
            case ast.AugAssign(op=ast.Add() | ast.Sub(), value=ast.Constant(value=0)) | ast.Pass():
                return None
            case ast.Constant(value=0) | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=0)):
                return ast.Constant(0)
            case ast.BinOp(op=ast.Sub(), left=left, right=right) if ast.dump(left) == ast.dump(right):
                return ast.Constant(0)
        return node
