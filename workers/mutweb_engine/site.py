"""A place in a syntax tree where a mutant may go, and the walk that finds them all."""

from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from mutweb_engine.source import Edit, Span, Tree
from mutweb_engine.syntax import children, is_a, statements_in

# Types and imports are declarations that tests cannot be expected to check.
_NEVER_ENTERED = (cst.Annotation, cst.TypeAlias, cst.TypeParameters, cst.Import, cst.ImportFrom)
_NEARBY = 80
_MUTABLE = (cst.BaseExpression, cst.BaseSmallStatement, cst.Arg, cst.Slice)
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
        return (site for site in self.outward() if is_a(site.node, _STATEMENTS))

    def child(self, node: cst.CSTNode) -> "Site":
        return Site(self.tree, node, self)

    def previous_statement(self) -> cst.CSTNode | None:
        return next(reversed(self._neighbours()[0]), None)

    def later_statements(self) -> list[cst.CSTNode]:
        return self._neighbours()[1]

    def _neighbours(self) -> tuple[list[cst.CSTNode], list[cst.CSTNode]]:
        """The statements of its block before and after it; none when it is no statement."""
        block = (
            self.parent.parent_node
            if self.parent and type(self.parent_node) is cst.SimpleStatementLine
            else self.parent_node
        )
        statements = statements_in(block) if isinstance(block, cst.BaseSuite | cst.Module) else []
        if self.node not in statements:
            return [], []
        index = statements.index(self.node)
        return statements[:index], statements[index + 1 :]

    def definitions(self) -> list[cst.FunctionDef | cst.ClassDef]:
        """The classes and functions around this site, the outermost first."""
        nodes = [site.node for site in self.outward()]
        return [
            node for node in reversed(nodes) if type(node) is cst.FunctionDef or type(node) is cst.ClassDef
        ]

    def scope(self) -> str:
        return ".".join(definition.name.value for definition in self.definitions())

    def span(self) -> Span:
        span = self.tree.span(self.node)
        if decorators := getattr(self.node, "decorators", None):
            return Span(self.tree.span(decorators[0]).start, span.end)
        return span

    def lines(self) -> range:
        return self.tree.source.line_range(self.span())

    def text(self) -> str:
        return self.tree.text(self.span())

    def text_before(self) -> str:
        """From the start of its line, or the end of that if it is very long."""
        source, start = self.tree.source, self.span().start
        return source.text[max(source.line_starts[source.line_at(start) - 1], start - _NEARBY) : start]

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
    return sites_under(Site(tree, tree.module, None))


def sites_under(root: Site) -> Iterator[Site]:
    tree, pending = root.tree, [root]
    while pending:
        site = pending.pop()
        if is_a(site.node, _MUTABLE):
            yield site
        if type(site.node) is not cst.Name and not _is_inert(site.node):
            inner = [child for child in children(site.node) if type(child) not in _NEVER_ENTERED]
            pending += [Site(tree, child, site) for child in sorted(inner, key=tree.order, reverse=True)]


def _is_inert(node: cst.CSTNode) -> bool:
    """A docstring, or another string that stands alone."""
    return type(node) is cst.Expr and isinstance(node.value, cst.SimpleString | cst.ConcatenatedString)
