from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit


@operator(
    "return-value",
    "Returns `None` in place of the value.",
    "Assert on what this returns.",
)
def return_value(site: Site) -> Iterator[Edit]:
    node = site.node
    value = (
        node.value if isinstance(node, cst.Return) else node.body if isinstance(node, cst.Lambda) else None
    )
    # `constant` flips booleans; None for False would only ask for `is False` in a test.
    if value is not None and site.code(value) not in ("None", "True", "False"):
        yield site.replace_span(site.tree.outer_span(value), "None")
