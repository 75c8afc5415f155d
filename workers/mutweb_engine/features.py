"""What the source tells of a mutant before it runs, for predicting whether it will survive."""

import re

import libcst as cst

from mutweb_engine.site import Site
from mutweb_engine.source import Edit

_BRANCHES = (cst.If, cst.IfExp, cst.Match, cst.Try, cst.With)
_LOOPS = (cst.For, cst.While, cst.BaseComp)
_HANDLERS = (cst.ExceptHandler, cst.Finally)
_OPERATOR = re.compile(r"[-+*/%<>=!&|^~]{1,3}|and|or|not|is|is not|in|not in|None|True|False|pass|[01]|")


def of_code(site: Site, edit: Edit) -> dict[str, float | str]:
    around = [outer.node for outer in site.outward()]
    function = next((node for node in around if isinstance(node, cst.FunctionDef)), None)
    statement = next(site.statements()).node
    before = site.tree.text(edit.span)
    return {
        "node": _kind(site.node),
        "parent": _kind(site.parent_node),
        "statement": _kind(statement),
        "edit": f"{_shape(before)} to {_shape(edit.replacement)}",
        "function": _role(function.name.value) if function else "none",
        "size": len(before),
        "depth": next(index for index, node in enumerate(around) if node is statement),
        "branches": sum(isinstance(node, _BRANCHES) for node in around),
        "loops": sum(isinstance(node, _LOOPS) for node in around),
        "in_handler": int(any(isinstance(node, _HANDLERS) for node in around)),
        "guards": _guarded(statement),
    }


def _kind(node: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Expr | cst.Assign):
        return f"{type(node).__name__} of {type(node.value).__name__}"
    return type(node).__name__


def _shape(code: str) -> str:
    """Operators and keywords as they are. Names and literals mean nothing in another project."""
    code = code.strip()
    if _OPERATOR.fullmatch(code):
        return code or "nothing"
    if code[0].isdigit():
        return "number"
    return "negation" if code.startswith("not ") else "text" if code[-1] in "'\"" else "code"


def _role(name: str) -> str:
    if name == "__init__":
        return "constructor"
    return "special" if name.endswith("__") else "private" if name.startswith("_") else "public"


def _guarded(statement: cst.CSTNode) -> str:
    """How the body of an `if` ends: a check that only raises is often never made to."""
    if not isinstance(statement, cst.If):
        return "nothing"
    last: cst.CSTNode = statement.body.body[-1]
    return type(last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last).__name__
