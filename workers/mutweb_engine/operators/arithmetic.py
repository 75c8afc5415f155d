from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit

_SWAPS = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "//": "*",
    "%": "//",
    "**": "*",
    "@": "*",
    "<<": ">>",
    ">>": "<<",
    "&": "|",
    "|": "&",
    "^": "&",
}


@operator(
    "arithmetic",
    "Replaces an arithmetic or bitwise operator with another.",
    "Assert the exact result, with operands other than 0 and 1.",
)
def arithmetic(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.BinaryOperation | cst.AugAssign):
        symbol, assigns, _ = site.tree.text(site.tree.span(node.operator)).partition("=")
        yield site.replace(node.operator, _SWAPS[symbol] + assigns)
