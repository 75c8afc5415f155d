from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit


@operator(
    "slice",
    "Drops a bound or the step of a slice.",
    "Test a sequence long enough for the slice to leave something out.",
)
def slices(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.Slice):
        for part in (node.lower, node.upper, node.step):
            if part is not None and not (part is node.lower and site.code(part) == "0"):
                yield Edit(site.tree.outer_span(part), "")
