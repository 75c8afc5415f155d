"""The lines that `# pragma: no mutate` and `# pragma: no cover` set aside."""

import re
from collections.abc import Iterator

import libcst as cst

from mutweb_engine.described import Rule
from mutweb_engine.site import Site
from mutweb_engine.source import Tree

PRAGMA = Rule("pragma", "The code is marked `# pragma: no mutate` or `# pragma: no cover`.")

PRAGMA_COMMENT = re.compile(r"#[^#\n]*?\bpragma[\s:]*no[\s_-]*(mutate|cover)\b", re.IGNORECASE)


class Pragmas(cst.CSTVisitor):
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._marked: set[int] = set()
        self._within: set[int] = set()
        if PRAGMA_COMMENT.search(tree.source.text):
            tree.module.visit(self)

    def cover(self, lines: range) -> bool:
        return lines[0] in self._within or not self._marked.isdisjoint(lines)

    def visit_Comment(self, node: cst.Comment) -> None:
        if PRAGMA_COMMENT.search(node.value):
            self._marked.add(self._tree.line(node))

    def on_leave(self, original_node: cst.CSTNode) -> None:
        """As in coverage.py, a pragma covers its whole statement, and on a header its whole clause."""
        if self._marked:
            for header, whole in self._clauses(original_node):
                if not self._marked.isdisjoint(header):
                    self._within.update(whole)

    def _clauses(self, node: cst.CSTNode) -> Iterator[tuple[range, range]]:
        body = getattr(node, "body", None)
        if isinstance(node, cst.SimpleStatementLine):
            lines = Site(self._tree, node, None).lines()
            yield lines, lines
        elif isinstance(body, cst.BaseSuite):
            first = Site(self._tree, node, None).lines()[0]
            colon = body.header if isinstance(body, cst.IndentedBlock) else body
            header_end = self._tree.line(colon)
            yield range(first, header_end + 1), range(first, Site(self._tree, body, None).lines().stop)
