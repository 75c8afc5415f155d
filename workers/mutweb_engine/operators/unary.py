from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit

_BINDS_LOOSER_THAN_NOT = (cst.BooleanOperation, cst.IfExp, cst.NamedExpr, cst.Lambda)


@operator(
    "unary",
    "Inserts `not` before a condition, or removes a `not`, `-` or `~`.",
    "Add a test whose result depends on this condition or sign.",
    prior=1.1,
)
def unary(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.UnaryOperation) and not isinstance(node.operator, cst.Plus):
        yield site.replace(node, site.code(node.expression))
    elif isinstance(node, cst.BaseExpression) and _is_condition(site) and not _negated_elsewhere(site):
        code = site.tree.text(site.span())
        yield site.replace(
            node, f"not ({code})" if isinstance(node, _BINDS_LOOSER_THAN_NOT) else f"not {code}"
        )


def _is_condition(site: Site) -> bool:
    parent = site.parent_node
    if isinstance(parent, cst.MatchCase):
        return parent.guard is site.node
    return isinstance(parent, cst.If | cst.While | cst.IfExp | cst.CompIf) and parent.test is site.node


def _negated_elsewhere(site: Site) -> bool:
    """Other operators already negate a single comparison and a literal."""
    node = site.node
    if isinstance(node, cst.Comparison):
        return len(node.comparisons) == 1
    return isinstance(node, cst.Name) and node.value in ("True", "False")
