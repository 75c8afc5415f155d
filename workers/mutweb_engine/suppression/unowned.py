"""Code that its team does not mean to keep, or did not write."""

import re

import libcst as cst

from mutweb_engine.site import Site
from mutweb_engine.suppression.base import keyword_of, rule
from mutweb_engine.syntax import is_text, last_name, statements_in

_DEPRECATES = re.compile(r"(?i)deprecat")
_WARNS_OF_REMOVAL = re.compile(r"(?i)deprecat|FutureWarning|RemovedIn")
_GENERATED_PATH = re.compile(
    r"(^|/)(migrations/\d\w*|(alembic|migrations)/versions/.*|\w+_pb2(_grpc)?|_?vendor(ed)?/.*)\.py$"
)
_GENERATED_MARK = re.compile(
    r"@generated|DO NOT (EDIT|MODIFY)"
    r"|(?i:^\W*((this )?(file|code|module) (is |was |has been )?)?"
    r"(auto-?|automatically )?generated\b(?! \w+s\b))"
)
_HEADER_LINES = 10


@rule(
    "deprecation",
    "A shim that is due to be removed is not worth a new test.",
    *(cst.FunctionDef, cst.ClassDef, cst.If, cst.Arg),
)
def deprecation(site: Site) -> bool:
    node = site.node
    if isinstance(node, cst.Arg):
        describes = bool(keyword_of(site)) or is_text(node.value)
        return describes and bool(_DEPRECATES.search(last_name(site.parent_node or node)))
    if isinstance(node, cst.If):
        return not node.orelse and _warns_of_removal(site, node.body)
    assert isinstance(node, cst.FunctionDef | cst.ClassDef)
    # `@deprecate_kwarg(...)` retires one argument of a function that stays.
    retired = any(last_name(one.decorator).lower() in ("deprecated", "deprecate") for one in node.decorators)
    if retired or isinstance(node, cst.ClassDef):
        return retired
    return bool(_DEPRECATES.match(node.name.value.lstrip("_"))) or _warns_of_removal(site, node.body)


@rule("generated", "Generated code, vendored code and migrations are tested where they are made.", cst.Module)
def generated(site: Site) -> bool:
    source = site.tree.source
    comments = (line for line in source.lines[:_HEADER_LINES] if line.startswith(("#", '"""', "'''")))
    return bool(_GENERATED_PATH.search(source.path)) or any(map(_GENERATED_MARK.search, comments))


def _warns_of_removal(site: Site, block: cst.BaseSuite) -> bool:
    return any(
        isinstance(statement, cst.Expr)
        and isinstance(statement.value, cst.Call)
        and re.search("(?i)warn|deprecat", last_name(statement.value))
        and _WARNS_OF_REMOVAL.search(site.code(statement.value))
        for statement in statements_in(block)
    )
