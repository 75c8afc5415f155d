"""The syntactic context of a mutant: the nearest construct that says what the mutated code is for."""

import libcst as cst

from mutweb_engine.names import LOCAL
from mutweb_engine.site import Site
from mutweb_engine.syntax import targets_of

CONTEXTS = {
    "condition": "The test of an `if`, a conditional expression, a filter or an assertion.",
    "loop": "A loop's header, `break` or `continue`.",
    "return": "What is returned or yielded.",
    "raise": "A `raise` statement.",
    "argument": "An argument of a call.",
    "index": "An index or a slice.",
    "default": "A parameter's default.",
    "decorator": "A decorator.",
    "handler": "A statement in an `except` or `finally` block.",
    "attribute": "An assignment to an attribute or an item.",
    "assignment": "An assignment to a local name.",
    "definition": "A statement at module or class level.",
    "statement": "Any other statement.",
}

_BY_NODE: dict[type[cst.CSTNode], str] = {
    **dict.fromkeys([cst.CompIf, cst.Assert, cst.If, cst.MatchCase], "condition"),
    **dict.fromkeys([cst.For, cst.While, cst.CompFor, cst.Break, cst.Continue], "loop"),
    **dict.fromkeys([cst.Return, cst.Yield, cst.Lambda], "return"),
    cst.Raise: "raise",
    cst.Arg: "argument",
    cst.SubscriptElement: "index",
    cst.Param: "default",
    cst.Decorator: "decorator",
}


def context_of(site: Site) -> str:
    statement = next(site.statements())
    for outer in site.outward():
        if isinstance(outer.parent_node, cst.IfExp) and outer.parent_node.test is outer.node:
            return "condition"
        if context := _BY_NODE.get(type(outer.node)):
            return context
        if outer is statement:
            break
    return _of_statement(statement)


def callee_of(site: Site) -> str | None:
    """The function of the nearest call around a site, or of the call that its statement is."""
    nodes = (outer.node.value if type(outer.node) is cst.Expr else outer.node for outer in site.outward())
    call = next((node for node in nodes if type(node) is cst.Call), None)
    return site.tree.names.resolve(call.func).lstrip(LOCAL) if call else None


def _of_statement(statement: Site) -> str:
    node, definitions = statement.node, statement.definitions()
    if not definitions or isinstance(definitions[-1], cst.ClassDef):
        return "definition"
    if any(isinstance(outer.node, cst.ExceptHandler | cst.Finally) for outer in statement.outward()):
        return "handler"
    if targets := targets_of(node):
        return "attribute" if isinstance(targets[0], cst.Attribute | cst.Subscript) else "assignment"
    return "statement"
