"""Code that describes a program, or fits it to where it runs."""

import re
import sys
from collections.abc import Collection
from functools import lru_cache

import libcst as cst

from mutweb_engine.names import Names, written
from mutweb_engine.site import Site
from mutweb_engine.source import Tree
from mutweb_engine.suppression.base import ASSIGNMENTS, assigned_name, calls, is_named, rule
from mutweb_engine.syntax import last_name, statements_in, targets_of, walk

_METADATA = re.compile(
    r"__(all|version(_info|_tuple)?|author|author_email|email|license|copyright|credits|maintainer\w*"
    r"|status|title|summary|description|url|uri|homepage|date|doc|docformat|module|qualname|tracebackhide"
    r"|build|revision)__"
)
_DUNDER = re.compile(r"__\w+__")
_VERSION = re.compile(r"(?i)_*version(_info|_tuple)?")
_RELEASE = re.compile(r"""= *(['"]\d+\.\d|\(\d+, *\d+, *\d|.*\b__version__\b)""")
_FLAGS = re.compile(
    r".*\.(add_argument|add_\w+_group|add_subparsers|add_parser|add_option|addoption)"
    r"|argparse\.ArgumentParser|optparse\.OptionParser|(absl\.)?flags\.DEFINE_\w+"
    r"|click\.(\w*option|argument|command|group)|typer\.(Option|Argument|Typer)"
)
_TYPING = re.compile(r"(typing|typing_extensions)\.(?!cast$|get_|is_|assert_|NamedTuple|Annotated)\w+")
_CAST = re.compile(r"(typing|typing_extensions)\.cast")
_PLATFORM = re.compile(
    r"(sys\.(version_info|version|hexversion|platform|implementation|byteorder)|os\.(name|uname)|platform\.\w+).*"
    r"|(django|rest_framework)\.(VERSION|get_version).*"
    r"|.*compat\.(?i:py_?ver(sion)?)"
    r"|.*\.(?:_?(IS_)?(PY(THON)?_?\d\w*|PYPY|CPYTHON|IS_WIN|WIN32|WINDOWS|MACOS|OSX|LINUX|POSIX))|[^.].*\.__version__.*"
)
_SYSTEM_MODULES = re.compile("|".join([*sorted(sys.stdlib_module_names), r"\.__builtins__"]))
_MAIN = re.compile(
    r"""(not )?__package__( is None| == \W\W)?"""
    r"""|__name__\s*==\s*['"]__main__['"]|['"]__main__['"]\s*==\s*__name__"""
)


@rule("metadata", "It describes the module and is no behaviour.", *ASSIGNMENTS, cst.Call)
def metadata(site: Site) -> bool:
    if isinstance(site.node, cst.Call):
        return isinstance(site.node.func, cst.Attribute) and last_name(site.node.func.value) == "__all__"
    if _is_a_label(site):
        return True
    if _VERSION.fullmatch(assigned_name(site)):
        return not site.scope() and bool(_RELEASE.search(site.text()))
    return bool(_METADATA.fullmatch(assigned_name(site)))


@rule("flags", "A test of a flag's declaration would only repeat it.", cst.Call)
def flags(site: Site) -> bool:
    return calls(site, _FLAGS)


@rule(
    "typing",
    "Only type checkers read it.",
    *(cst.If, cst.Call, cst.Arg, cst.Subscript, cst.Assign, cst.AnnAssign, cst.FunctionDef),
)
def typing(site: Site) -> bool:
    node = site.node
    if isinstance(node, cst.If):
        return last_name(node.test) == "TYPE_CHECKING" and not node.orelse
    if isinstance(node, cst.Arg):
        call = site.parent_node
        return isinstance(call, cst.Call) and call.args[0] is node and calls(site.parent, _CAST)
    if isinstance(node, cst.Subscript):
        return is_named(site, node.value, _TYPING)
    if isinstance(node, cst.Assign):
        if assigned_name(site) == "TYPE_CHECKING":
            return True
        cast = node.value
        return isinstance(cast, cst.Call) and calls(site.child(cast), _CAST) and _recasts(site, node, cast)
    if isinstance(node, cst.AnnAssign):
        return site.code(node.annotation.annotation).strip("\"'").endswith("TypeAlias")
    if isinstance(node, cst.FunctionDef):
        return any(last_name(one.decorator) == "overload" for one in node.decorators)
    return calls(site, _TYPING)


@rule(
    "platform-guard",
    "One run of the tests sees one Python, one system and one set of installed packages.",
    *(cst.Comparison, cst.Call, cst.Attribute, cst.Name, cst.UnaryOperation, cst.BooleanOperation),
    *(cst.ExceptHandler, cst.Assign),
)
def platform_guard(site: Site) -> bool:
    node = site.node
    if isinstance(node, cst.ExceptHandler):
        return last_name(node.type or node) in ("ImportError", "ModuleNotFoundError")
    if isinstance(node, cst.Assign):
        target = node.targets[0].target
        return is_named(site, target, _PLATFORM) or written(target) in _platform_flags(site.tree)
    if isinstance(node, cst.Call) and last_name(node) == "hasattr" and node.args:
        return is_named(site, node.args[0].value, _SYSTEM_MODULES)
    decides = getattr(site.parent_node, "test", None) is node or isinstance(node, cst.Comparison)
    return (decides or last_name(node) == "startswith") and asks_the_platform(site, node)


@rule("main-guard", "Tests import a module and do not run it as a script.", cst.If)
def main_guard(site: Site) -> bool:
    node = site.node
    return isinstance(node, cst.If) and not node.orelse and bool(_MAIN.fullmatch(site.code(node.test)))


def _is_a_label(site: Site) -> bool:
    """Such as `__packager__ = "…"`, which its own module never reads."""
    names = filter(_DUNDER.fullmatch, map(last_name, targets_of(site.node)))
    is_a_text = isinstance(getattr(site.node, "value", None), cst.SimpleString)
    return is_a_text and not site.scope() and any(site.tree.source.text.count(name) == 1 for name in names)


def _recasts(site: Site, assignment: cst.Assign, cast: cst.Call) -> bool:
    return [site.code(one.target) for one in assignment.targets] == [
        site.code(one.value) for one in cast.args[1:]
    ]


def asks_the_platform(site: Site, node: cst.CSTNode) -> bool:
    return _asks(node, site.tree.names, _platform_flags(site.tree))


def _asks(node: cst.CSTNode, names: Names, flags: Collection[str]) -> bool:
    if isinstance(node, cst.BooleanOperation):
        return _asks(node.left, names, flags) and _asks(node.right, names, flags)
    if written(node.expression if isinstance(node, cst.UnaryOperation) else node) in flags:
        return True
    return any(
        last_name(inner) == "TYPE_CHECKING" or names.match(inner, _PLATFORM)
        for inner in walk(node)
        if type(inner) in (cst.Name, cst.Attribute)
    )


@lru_cache(maxsize=1)
def _platform_flags(tree: Tree) -> set[str]:
    """The module's names that hold nothing but such an answer, as in `_on_mac = sys.platform == "darwin"`."""
    found: set[str] = set()
    targets = (each for one in statements_in(tree.module) for each in targets_of(one))
    for name in dict.fromkeys(each.value for each in targets if isinstance(each, cst.Name)):
        values = tree.names.assigned.get(name)
        if values and all(_is_a_question(one) and _asks(one, tree.names, found) for one in values):
            found |= {name} - _bound_in_other_ways(tree)
    return found


@lru_cache(maxsize=1)
def _bound_in_other_ways(tree: Tree) -> set[str]:
    """Than by a plain assignment."""
    targets: list[cst.CSTNode] = []
    for node in walk(tree.module):
        if isinstance(node, cst.Param | cst.AsName):
            targets.append(node.name)
        elif isinstance(node, cst.AugAssign | cst.For | cst.CompFor | cst.NamedExpr) or (
            isinstance(node, cst.AssignTarget) and isinstance(node.target, cst.Tuple | cst.List)
        ):
            targets.append(node.target)
    return {each.value for target in targets for each in walk(target) if isinstance(each, cst.Name)}


def _is_a_question(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Comparison | cst.BooleanOperation) or last_name(node) == "startswith"
