"""Named rules for mutants that nobody would write a test for. They stay in the report, with the rule."""

import re
from collections.abc import Iterator

import libcst as cst
from libcst.helpers import get_full_name_for_node

from mutweb_engine.site import Site
from mutweb_engine.source import Tree

_PRAGMA = re.compile(r"#.*?\bpragma\s*:?\s*no[\s_-]*(mutate|cover)\b", re.IGNORECASE)
_LOG_METHODS = {"debug", "info", "warning", "warn", "error", "exception", "critical", "log"}
_LOGGER_FACTORIES = {"logging.getLogger", "structlog.get_logger", "structlog.getLogger"}
_LOGGERS = {"logging", "loguru.logger"}
_METADATA = {"__all__", "__version__", "__author__", "__email__", "__license__", "__copyright__"}


class Suppression(cst.CSTVisitor):
    """Reads one file's comments and imports, then says which rule, if any, covers a site."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._pragmas: dict[int, str] = {}
        self._imported: dict[str, str] = {}
        self._loggers: set[str] = set()
        self._unwanted: list[tuple[range, str]] = []
        if re.search("pragma|logg|structlog|loguru", tree.source.text, re.IGNORECASE):
            tree.module.visit(self)

    def reason(self, site: Site, lines: range) -> str | None:
        for line in lines:
            if line in self._pragmas:
                return self._pragmas[line]
        for block, pragma in self._unwanted:
            if lines[0] in block:
                return pragma
        for outer in site.outward():
            if self._is_logging(outer.node):
                return "logging: tests seldom check what is logged"
            if isinstance(outer.node, cst.Assign) and _name(outer.node.targets[0].target) in _METADATA:
                return "metadata: it describes the module and is no behaviour"
        return None

    def visit_Comment(self, node: cst.Comment) -> None:
        if match := _PRAGMA.search(node.value):
            line = self._tree.line(node)
            self._pragmas[line] = f"pragma: the code is marked `# pragma: no {match[1].lower()}`"

    def on_leave(self, original_node: cst.CSTNode) -> None:
        """As in coverage.py, a pragma covers its whole statement, and on a header its whole clause."""
        if self._pragmas:
            for header, whole in self._clauses(original_node):
                self._unwanted += [(whole, self._pragmas[line]) for line in header if line in self._pragmas]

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

    def visit_Import(self, node: cst.Import) -> None:
        for alias in node.names:
            self._imported[alias.evaluated_alias or alias.evaluated_name] = alias.evaluated_name

    def visit_ImportFrom(self, node: cst.ImportFrom) -> None:
        if node.module and not node.relative and not isinstance(node.names, cst.ImportStar):
            for alias in node.names:
                name = alias.evaluated_name
                self._imported[alias.evaluated_alias or name] = f"{_name(node.module)}.{name}"

    def visit_Assign(self, node: cst.Assign) -> None:
        if self._makes_logger(node.value):
            self._loggers.update(_name(target.target) for target in node.targets)

    def _resolved(self, node: cst.BaseExpression) -> str:
        """A dotted name as its imports define it, or nothing when it does not come from one."""
        head, dot, rest = _name(node).partition(".")
        return self._imported[head] + dot + rest if head in self._imported else ""

    def _makes_logger(self, node: cst.CSTNode) -> bool:
        return isinstance(node, cst.Call) and self._resolved(node.func) in _LOGGER_FACTORIES

    def _is_logging(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Expr):
            node = node.value
        if not isinstance(node, cst.Call):
            return False
        owner, _, method = self._resolved(node.func).rpartition(".")
        if self._makes_logger(node) or (owner in _LOGGERS and method in _LOG_METHODS):
            return True
        callee = node.func
        return (
            isinstance(callee, cst.Attribute)
            and callee.attr.value in _LOG_METHODS
            and (_name(callee.value) in self._loggers or self._makes_logger(callee.value))
        )


def _name(node: cst.CSTNode) -> str:
    return get_full_name_for_node(node) or ""
