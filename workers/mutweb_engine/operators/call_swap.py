from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit

_OPPOSITES = [
    ("min", "max"),
    ("any", "all"),
    ("floor", "ceil"),
    ("argmin", "argmax"),
    ("minimum", "maximum"),
    ("lower", "upper"),
    ("lstrip", "rstrip"),
    ("ljust", "rjust"),
    ("find", "rfind"),
    ("partition", "rpartition"),
    ("startswith", "endswith"),
    ("removeprefix", "removesuffix"),
    ("bisect_left", "bisect_right"),
    ("union", "intersection"),
    ("issubset", "issuperset"),
]
_METHODS = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
# Only built-in names: the opposite of an imported function may not be imported.
_FUNCTIONS = {name: _METHODS[name] for name in ("min", "max", "any", "all")}


@operator(
    "call-swap",
    "Calls the opposite function, such as `max` for `min` or `all` for `any`.",
    "Test an input on which the two functions disagree.",
    prior=1.1,
)
def call_swap(site: Site) -> Iterator[Edit]:
    if not isinstance(site.node, cst.Call):
        return
    callee = site.node.func
    if isinstance(callee, cst.Name) and callee.value in _FUNCTIONS:
        yield site.replace(callee, _FUNCTIONS[callee.value])
    elif isinstance(callee, cst.Attribute) and callee.attr.value in _METHODS:
        yield site.replace(callee.attr, _METHODS[callee.attr.value])
