"""Where a function reads its local variables."""

import re
from collections import defaultdict

import libcst as cst

from mutweb_engine.site import Site, sites_under
from mutweb_engine.syntax import targets_of

# With any of these, a variable can be read where its name does not appear.
_UNSEEN_READS = re.compile(r"\b((global|nonlocal) |(locals|vars|eval|exec|_getframe|currentframe) *\()")


class Variables:
    def __init__(self) -> None:
        self._reads: dict[cst.CSTNode, dict[str, list[Site]] | None] = {}

    def reads_of(self, statement: Site) -> list[Site] | None:
        """Where the local variable that a statement assigns is read, besides in assigning it.

        None when it assigns anything else, or when that cannot be known.
        """
        targets = targets_of(statement.node)
        scope = next(
            (s for s in statement.outward() if type(s.node) in (cst.FunctionDef, cst.ClassDef)), None
        )
        if len(targets) != 1 or not isinstance(targets[0], cst.Name):
            return None
        if scope is None or not isinstance(scope.node, cst.FunctionDef):
            return None
        if scope.node not in self._reads:
            self._reads[scope.node] = _reads_in(scope)
        reads = self._reads[scope.node]
        # `items += more` may change an object that someone else holds.
        if reads is None or (
            isinstance(statement.node, cst.AugAssign) and not _holds_a_value(scope, targets[0])
        ):
            return None
        return reads.get(targets[0].value, [])


def _reads_in(function: Site) -> dict[str, list[Site]] | None:
    if _UNSEEN_READS.search(function.tree.text(function.span())):
        return None
    reads: dict[str, list[Site]] = defaultdict(list)
    for site in sites_under(function):
        if isinstance(site.node, cst.Name) and _is_read(site, site.node.value):
            reads[site.node.value].append(site)
    return reads


def _is_read(site: Site, name: str) -> bool:
    parent = site.parent_node
    if site.node in (getattr(parent, part, None) for part in ("attr", "keyword", "name")):
        return False
    for outer in site.outward():
        if isinstance(outer.node, cst.Call | cst.Yield | cst.Await | cst.Lambda | cst.NamedExpr):
            return True
        if targets := targets_of(outer.node):
            return not all(isinstance(target, cst.Name) and target.value == name for target in targets)
    return True


def _holds_a_value(function: Site, variable: cst.Name) -> bool:
    """It starts as a number or a string, which `+=` replaces and does not change."""
    start = rf"""(?m)^\s*{re.escape(variable.value)}\s*(:[^=\n]+)?=\s*\(?\s*(-?\d|[rf]?["'])"""
    return bool(re.search(start, function.tree.text(function.span())))
