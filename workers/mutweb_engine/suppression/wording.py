"""Text for people to read. A test that pins it breaks on every rewording and catches no fault."""

import re

import libcst as cst

from mutweb_engine.site import Site
from mutweb_engine.suppression.base import keyword_of, rule
from mutweb_engine.syntax import is_text, last_name

_EXCEPTION = re.compile(r"\w*(Error|Exception|Warning)")
_MESSAGE = re.compile(r"(?i)\w*(msg|message|text|reason|template|hint)s?|_?err\w*")
# As the address in `raise Redirect("/login")` is.
_ONE_WORD = re.compile(r"""['"]\S*""")
_REPR = re.compile(r"__(rich_)?repr(_\w+)?__|_repr_\w+_|extra_repr")
_HELP = {"help", "help_text", "short_help", "metavar", "epilog", "usage", "doc", "verbose_name"}


@rule("exception-message", "The wording of an error is no behaviour.", cst.Arg, cst.FunctionDef)
def exception_message(site: Site) -> bool:
    node = site.node
    if isinstance(node, cst.FunctionDef):
        return node.name.value == "__str__" and _in_exception_class(site)
    assert isinstance(node, cst.Arg)
    assert site.parent
    callee = last_name(site.parent.node)
    makes_exception = (
        (isinstance(site.parent.parent_node, cst.Raise) and not _ONE_WORD.fullmatch(site.text()))
        or bool(_EXCEPTION.fullmatch(callee))
        or (callee == "__init__" and _in_exception_class(site))
    )
    named = last_name(node.value) if isinstance(node.value, cst.Name | cst.Attribute) else ""
    return (
        makes_exception
        and keyword_of(site) != "code"
        and (is_text(node.value) or _puts_into_words(node.value) or bool(_MESSAGE.fullmatch(named)))
    )


@rule("repr", "`__repr__` is for debugging.", cst.FunctionDef)
def representation(site: Site) -> bool:
    return isinstance(site.node, cst.FunctionDef) and bool(_REPR.fullmatch(site.node.name.value))


@rule("help-text", "Help text is documentation.", cst.Arg)
def help_text(site: Site) -> bool:
    keyword = keyword_of(site)
    return isinstance(site.node, cst.Arg) and keyword in {*_HELP, "description"} and is_text(site.node.value)


def _puts_into_words(value: cst.BaseExpression) -> bool:
    return isinstance(value, cst.Call) and last_name(value) in ("str", "repr")


def _in_exception_class(site: Site) -> bool:
    classes = [node for node in site.definitions() if isinstance(node, cst.ClassDef)][-1:]
    names = [name for one in classes for name in [one.name, *(base.value for base in one.bases)]]
    return any(_EXCEPTION.fullmatch(last_name(name)) for name in names)
