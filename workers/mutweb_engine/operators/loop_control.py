from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit


@operator(
    "loop-control",
    "Swaps `break` and `continue`.",
    "Test an input with more items after the one that reaches this line.",
    prior=0.8,
)
def loop_control(site: Site) -> Iterator[Edit]:
    if isinstance(site.node, cst.Break):
        yield site.replace(site.node, "continue")
    elif isinstance(site.node, cst.Continue):
        yield site.replace(site.node, "break")
