"""A project's own rules, from its settings."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

import libcst as cst

from mutweb_engine.names import LOCAL, written
from mutweb_engine.settings import RuleSettings
from mutweb_engine.site import Site
from mutweb_engine.suppression.base import SETTINGS, Suppressor, assigned_name, keyword_of


def own_rule(name: str, settings: RuleSettings) -> Suppressor:
    def covers(site: Site) -> bool:
        node = site.node
        if isinstance(node, cst.Call):
            spellings = {*site.tree.names.spellings(node.func), written(node.func)}
            return _matches((spelling.lstrip(LOCAL) for spelling in spellings), settings.calls)
        if isinstance(node, cst.FunctionDef | cst.ClassDef):
            return _matches([node.name.value, site.scope()], settings.functions)
        given = node.name.value if isinstance(node, cst.Param) else keyword_of(site) or assigned_name(site)
        return bool(given) and _matches([given], settings.names)

    return Suppressor(name, settings.reason, (cst.Call, cst.FunctionDef, cst.ClassDef, *SETTINGS), covers)


def _matches(names: Iterable[str], patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern.removesuffix("()")) for name in names for pattern in patterns)
