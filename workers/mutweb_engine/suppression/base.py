import re
from collections.abc import Callable
from dataclasses import dataclass

import libcst as cst

from mutweb_engine.described import Rule
from mutweb_engine.site import Site
from mutweb_engine.syntax import is_number, last_name, targets_of

Covers = Callable[[Site], bool]

ASSIGNMENTS = (cst.Assign, cst.AnnAssign, cst.AugAssign)
#: Where a name is given a value.
SETTINGS = (cst.Arg, cst.Param, *ASSIGNMENTS)


@dataclass(frozen=True)
class Suppressor(Rule):
    """Marks a node as arid, and with it all that the node holds."""

    kinds: tuple[type[cst.CSTNode], ...]
    covers: Covers


def rule(name: str, explanation: str, *kinds: type[cst.CSTNode]) -> Callable[[Covers], Suppressor]:
    return lambda covers: Suppressor(name, explanation, kinds, covers)


def is_named(site: Site, node: cst.CSTNode, pattern: re.Pattern[str]) -> bool:
    return site.tree.names.match(node, pattern)


def calls(site: Site | None, pattern: re.Pattern[str]) -> bool:
    return site is not None and isinstance(site.node, cst.Call) and is_named(site, site.node.func, pattern)


def keyword_of(site: Site) -> str:
    return site.node.keyword.value if isinstance(site.node, cst.Arg) and site.node.keyword else ""


def assigned_name(site: Site) -> str:
    targets = targets_of(site.node)
    return last_name(targets[0]) if len(targets) == 1 else ""


def tunes(site: Site, pattern: re.Pattern[str]) -> bool:
    """A keyword argument of that name, or a default or variable of that name which is set to a number."""
    node = site.node
    if isinstance(node, cst.Param):
        return bool(pattern.fullmatch(node.name.value)) and is_number(node.default)
    if isinstance(node, cst.Assign | cst.AnnAssign):
        return bool(pattern.fullmatch(assigned_name(site))) and is_number(node.value)
    return bool(pattern.fullmatch(keyword_of(site)))
