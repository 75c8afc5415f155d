import math
from collections.abc import Iterator
from decimal import Decimal

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit, Span

_BOOLEANS = {"True": "False", "False": "True"}
_INTEGER_FORMATS = {"0x": "#x", "0o": "#o", "0b": "#b"}


@operator(
    "constant",
    "Adds one to a number, or flips a boolean.",
    "Assert on a result that depends on this exact value.",
    prior=0.9,
)
def constant(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.Name) and node.value in _BOOLEANS:
        yield site.replace(node, _BOOLEANS[node.value])
    elif isinstance(node, cst.Integer):
        style = _INTEGER_FORMATS.get(node.value[:2].lower(), "d")
        yield site.replace(node, format(node.evaluated_value + 1, style))
    elif isinstance(node, cst.Float) and math.isfinite(value := float(node.value)):
        # Decimal keeps 0.07 + 1 from being shown as 1.0700000000000001; one is lost on a huge float.
        changed = float(Decimal(node.value) + 1) if value + 1 != value else value / 2
        yield site.replace(node, repr(changed))


@operator(
    "string",
    "Puts `XX` at the start of a string.",
    "Assert on a result that depends on this exact text.",
    prior=0.4,
)
def string(site: Site) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, cst.SimpleString) and not _continues_a_string(site):
        opening = node.prefix + node.quote
        start = site.span().start + len(opening)
        yield Edit(Span(start - 1, start), opening[-1] + "XX")


def _continues_a_string(site: Site) -> bool:
    return any(
        isinstance(inner.parent_node, cst.ConcatenatedString) and inner.parent_node.right is inner.node
        for inner in site.outward()
    )
