"""A place in a syntax tree where a mutant may go, and the walk that finds them all."""

from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from mutweb_engine.source import Edit, Span, Tree

# Types and imports are declarations that tests cannot be expected to check.
_NEVER_ENTERED = (cst.Annotation, cst.TypeAlias, cst.TypeParameters, cst.Import, cst.ImportFrom)
_LAYOUT = (cst.BaseParenthesizableWhitespace, cst.TrailingWhitespace, cst.EmptyLine, cst.Comma)
_STATEMENTS = (
    cst.BaseSmallStatement,
    cst.BaseCompoundStatement,
    cst.ExceptHandler,
    cst.ExceptStarHandler,
    cst.MatchCase,
)


@dataclass(frozen=True)
class Site:
    tree: Tree
    node: cst.CSTNode
    parent: "Site | None"

    @property
    def parent_node(self) -> cst.CSTNode | None:
        return self.parent.node if self.parent else None

    def outward(self) -> Iterator["Site"]:
        """This site, then those around it, the nearest first."""
        site: Site | None = self
        while site:
            yield site
            site = site.parent

    def statements(self) -> Iterator["Site"]:
        return (site for site in self.outward() if isinstance(site.node, _STATEMENTS))

    def definitions(self) -> list[cst.FunctionDef | cst.ClassDef]:
        """The classes and functions around this site, the outermost first."""
        nodes = [site.node for site in self.outward()]
        return [node for node in reversed(nodes) if isinstance(node, cst.FunctionDef | cst.ClassDef)]

    def span(self) -> Span:
        span = self.tree.span(self.node)
        if decorators := getattr(self.node, "decorators", None):
            return Span(self.tree.span(decorators[0]).start, span.end)
        return span

    def lines(self) -> range:
        return self.tree.source.line_range(self.span())

    def code(self, node: cst.BaseExpression) -> str:
        return self.tree.text(self.tree.outer_span(node))

    def replace(self, node: cst.CSTNode, replacement: str) -> Edit:
        return self.replace_span(self.tree.span(node), replacement)

    def replace_span(self, span: Span, replacement: str) -> Edit:
        # `return-x` must become `return None`, not `returnNone`.
        text = self.tree.source.text
        if _run_together(text[span.start - 1 : span.start], replacement[:1]):
            replacement = " " + replacement
        if _run_together(replacement[-1:], text[span.end : span.end + 1]):
            replacement += " "
        return Edit(span, replacement)


def _run_together(left: str, right: str) -> bool:
    return bool(left and right) and f"_{left}{right}".isidentifier()


def sites(tree: Tree) -> Iterator[Site]:
    """Every expression, simple statement, argument and slice, in the order of the text."""
    pending = [Site(tree, tree.module, None)]
    while pending:
        site = pending.pop()
        if isinstance(site.node, cst.BaseExpression | cst.BaseSmallStatement | cst.Arg | cst.Slice):
            yield site
        if not isinstance(site.node, cst.Name) and not _is_inert(site.node):
            children = (child for child in site.node.children if not isinstance(child, _LAYOUT))
            pending += reversed(
                [Site(tree, child, site) for child in children if not isinstance(child, _NEVER_ENTERED)]
            )


def _is_inert(node: cst.CSTNode) -> bool:
    """A docstring, or another string that stands alone."""
    return isinstance(node, cst.Expr) and isinstance(node.value, cst.SimpleString | cst.ConcatenatedString)
