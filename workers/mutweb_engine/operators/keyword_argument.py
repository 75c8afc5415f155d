import re
from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit, Span

_COMMA_AFTER = re.compile(r"[ \t]*,[ \t]*")


@operator(
    "keyword-argument",
    "Leaves out a keyword argument, so that its default applies.",
    "Test a case in which this argument changes the outcome.",
    prior=1.1,
)
def keyword_argument(site: Site) -> Iterator[Edit]:
    node = site.node
    if not (isinstance(node, cst.Arg) and node.keyword and isinstance(site.parent_node, cst.Call)):
        return
    source = site.tree.source
    start, end = site.tree.span(node.keyword).start, site.tree.outer_span(node.value).end
    line_start = source.line_starts[source.line_at(start) - 1]
    before = source.text[line_start:start].rstrip()
    if before.endswith(","):
        start = line_start + len(before) - 1
    elif comma := _COMMA_AFTER.match(source.text, end):
        end = comma.end()
    yield Edit(Span(start, end), "")
