"""Statements whose removal survives for a reason that no test would be written for."""

import re

import libcst as cst

from mutweb_contract.findings import Status
from mutweb_engine.survivors.base import Change, pattern
from mutweb_engine.syntax import last_name

_AN_ERROR = re.compile(r"\w*(Error|Exception|Warning)|Invalid\w*")
_PASSES_UP = re.compile(r"(super\(.*?\)|[\w.]+)\.__init__\(")
#: Python renames such an attribute, so that other classes do not see it.
_STORES_PRIVATELY = re.compile(r"self\.(__\w*[^\W_])(\s*:[^=]+)?\s*=\s*[\w.]+")
_SETS_NOTHING = re.compile(r"""self\.\w+(\s*:[^=]+)?\s*=\s*(None|\(\)|\[\]|\{\}|b?""|b?'')""")


@pattern(
    "same-error",
    "A test reaches this `raise` and passes without it, so the code after it most likely raises the same.",
    "statement-removal",
    status=Status.SURVIVED,
)
def same_error(change: Change) -> bool:
    node = change.site.node
    return isinstance(node, cst.Raise) and node.exc is not None and not _is_in_a_handler(change)


def _is_in_a_handler(change: Change) -> bool:
    """Without that `raise` the error is swallowed, and nothing after it raises another."""
    return any(isinstance(outer.node, cst.ExceptHandler) for outer in change.site.outward())


@pattern(
    "error-text",
    "It hands an exception its message. Without it the same error is raised, in other words.",
    "statement-removal",
    status=Status.SURVIVED,
)
def error_text(change: Change) -> bool:
    classes = [one for one in change.site.definitions() if isinstance(one, cst.ClassDef)][-1:]
    names = (last_name(name) for one in classes for name in [one.name, *(base.value for base in one.bases)])
    text = change.site.text()
    return bool(_PASSES_UP.match(text)) and "**" not in text and any(map(_AN_ERROR.fullmatch, names))


@pattern(
    "unread-attribute",
    "It stores a private attribute that nothing in its file reads.",
    "statement-removal",
    status=Status.SURVIVED,
)
def unread_attribute(change: Change) -> bool:
    stored = _STORES_PRIVATELY.fullmatch(change.site.text())
    return bool(stored and len(re.findall(rf"{stored[1]}\b", change.site.tree.source.text)) == 1)


@pattern(
    "placeholder",
    "The constructor only announces an attribute, which gets its real value before it is read.",
    "statement-removal",
    status=Status.SURVIVED,
)
def placeholder(change: Change) -> bool:
    text = change.site.text()
    if change.function != "__init__" or not _SETS_NOTHING.fullmatch(text):
        return False
    name = re.split(r"[\s:=]", text, maxsplit=1)[0]
    return len(re.findall(rf"{re.escape(name)}\s*(?::[^=\n]+)?=(?!=)", change.site.tree.source.text)) > 1
