from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit


@operator(
    "conditional-expression",
    "Always takes one branch of a conditional expression.",
    "Test a case that needs the other branch.",
    prior=0.9,
)
def conditional_expression(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.IfExp):
        yield site.replace(node, site.code(node.body))
        yield site.replace(node, site.code(node.orelse))
