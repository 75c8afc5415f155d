from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit

_Swaps = dict[type[cst.BaseCompOp], list[str]]

# An ordering gets its boundary moved, and is negated.
_RELATIONAL: _Swaps = {
    cst.LessThan: ["<=", ">="],
    cst.LessThanEqual: ["<", ">"],
    cst.GreaterThan: [">=", "<="],
    cst.GreaterThanEqual: [">", "<"],
    cst.Equal: ["!="],
    cst.NotEqual: ["=="],
}


def _swapped(site: Site, swaps: _Swaps) -> Iterator[Edit]:
    if isinstance(site.node, cst.Comparison):
        for target in site.node.comparisons:
            for symbol in swaps.get(type(target.operator), []):
                yield site.replace(target.operator, symbol)


@operator(
    "relational",
    "Moves the boundary of a comparison, or negates it.",
    "Test a value exactly on the boundary, and one on each side of it.",
    prior=1.2,
)
def relational(site: Site) -> Iterator[Edit]:
    return _swapped(site, _RELATIONAL)


@operator(
    "membership",
    "Swaps `in` and `not in`.",
    "Test one value that is present and one that is absent.",
    prior=1.1,
)
def membership(site: Site) -> Iterator[Edit]:
    return _swapped(site, {cst.In: ["not in"], cst.NotIn: ["in"]})


@operator(
    "identity",
    "Swaps `is` and `is not`.",
    "Test both cases, and assert on what differs between them.",
    prior=1.1,
)
def identity(site: Site) -> Iterator[Edit]:
    return _swapped(site, {cst.Is: ["is not"], cst.IsNot: ["is"]})
