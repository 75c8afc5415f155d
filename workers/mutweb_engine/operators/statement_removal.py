import re
from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit


@operator(
    "statement-removal",
    "Removes a statement.",
    "Assert on the effect of this statement, or delete it if it has none.",
)
def statement_removal(site: Site) -> Iterator[Edit]:
    if _has_an_effect(site):
        yield site.replace(site.node, "pass")


def _has_an_effect(site: Site) -> bool:
    node = site.node
    if isinstance(node, cst.Expr):
        return not isinstance(node.value, cst.SimpleString | cst.ConcatenatedString | cst.Ellipsis)
    if isinstance(node, cst.Return):
        return node.value is None
    if isinstance(node, cst.Assign):
        return any(_overwrites(site, target.target) for target in node.targets)
    if isinstance(node, cst.AnnAssign):
        return node.value is not None and _overwrites(site, node.target)
    return isinstance(node, cst.AugAssign | cst.Raise | cst.Del)


def _overwrites(site: Site, target: cst.BaseExpression) -> bool:
    """Removing a name's first binding only raises NameError, which says nothing about the tests."""
    if isinstance(target, cst.Tuple | cst.List):
        return all(_overwrites(site, element.value) for element in target.elements)
    if not isinstance(target, cst.Name):
        return True
    scopes = site.definitions()
    scope_start = site.tree.span(scopes[-1]).start if scopes else 0
    mention = re.compile(rf"(?<![\w.]){re.escape(target.value)}(?!\w)")
    return bool(mention.search(site.tree.source.text, scope_start, site.span().start))
