from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit


@operator(
    "logical",
    "Swaps `and` and `or`.",
    "Test a case in which just one of the two sides is true.",
    prior=1.2,
)
def logical(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.BooleanOperation):
        yield site.replace(node.operator, "or" if isinstance(node.operator, cst.And) else "and")
