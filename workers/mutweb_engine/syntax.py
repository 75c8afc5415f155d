"""Small questions about LibCST nodes."""

import re
from collections.abc import Iterator
from dataclasses import fields
from functools import cache, lru_cache

import libcst as cst

_LAYOUT_FIELD = re.compile(
    r"whitespace|comma|lpar|rpar|bracket|brace|semicolon|colon|leading_lines|lines_after|header|footer|^dot$"
)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


@cache
def _fields(kind: type[cst.CSTNode]) -> list[str]:
    return [field.name for field in fields(kind) if not _LAYOUT_FIELD.search(field.name)]


def is_a(value: object, kinds: tuple[type, ...]) -> bool:
    """LibCST's classes are abstract ones, for which `isinstance` is slow."""
    kind: type = type(value)
    return _is_subclass(kind, kinds)


_is_subclass = cache(issubclass)


def children(node: cst.CSTNode) -> list[cst.CSTNode]:
    """In no fixed order, and without layout. `node.children` is many times slower: it rebuilds the node."""
    found: list[cst.CSTNode] = []
    for name in _fields(type(node)):
        value = getattr(node, name)
        if type(value) in (list, tuple):
            found += value
        elif is_a(value, (cst.CSTNode,)):
            found.append(value)
    return found


def walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def all_statements(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """With the blocks and clauses that hold them, in the order of the text."""
    yield node
    for name in _BLOCKS:
        block = getattr(node, name, None)
        for inner in block if isinstance(block, list | tuple) else [block] if block else []:
            yield from all_statements(inner)


@lru_cache(maxsize=16)
def statements_in(block: cst.BaseSuite | cst.Module) -> list[cst.CSTNode]:
    """A block's own statements, each line taken apart at its semicolons."""
    lines = (line.body if isinstance(line, cst.SimpleStatementLine) else [line] for line in block.body)
    return [statement for line in lines for statement in line]


def targets_of(node: cst.CSTNode) -> list[cst.BaseExpression]:
    if isinstance(node, cst.Assign):
        return [target.target for target in node.targets]
    return [node.target] if isinstance(node, cst.AnnAssign | cst.AugAssign) else []


def last_name(node: cst.CSTNode) -> str:
    """`b` for `a.b`, `b` and `a.b()`; otherwise empty."""
    if isinstance(node, cst.Call):
        return last_name(node.func)
    if isinstance(node, cst.Attribute):
        return node.attr.value
    return node.value if isinstance(node, cst.Name) else ""


def is_text(node: cst.CSTNode) -> bool:
    """A string literal, or an expression that formats one."""
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add | cst.Modulo):
        return is_text(node.left) or is_text(node.right)
    if isinstance(node, cst.IfExp):
        return is_text(node.body) and is_text(node.orelse)
    if isinstance(node, cst.Call):
        if last_name(node) in ("_", "gettext", "gettext_lazy", "ngettext", "dedent"):
            return bool(node.args) and is_text(node.args[0].value)
        return isinstance(node.func, cst.Attribute) and (
            last_name(node) == "format" or is_text(node.func.value)
        )
    return isinstance(node, cst.BaseString)


def is_number(node: cst.CSTNode | None) -> bool:
    """Made of number literals alone, as `60 * 5` and `(3, 10)` are."""
    if isinstance(node, cst.BinaryOperation):
        return is_number(node.left) and is_number(node.right)
    if isinstance(node, cst.UnaryOperation):
        return is_number(node.expression)
    if isinstance(node, cst.Tuple | cst.List):
        return bool(node.elements) and all(is_number(element.value) for element in node.elements)
    if isinstance(node, cst.Call) and last_name(node) == "timedelta":
        return all(is_number(argument.value) for argument in node.args)
    return isinstance(node, cst.BaseNumber)
