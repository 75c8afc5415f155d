"""Which members of a class or a module a test may name."""

from __future__ import annotations

import re
import sys
from dis import get_instructions
from functools import cache
from keyword import iskeyword
from types import FunctionType
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE
from mutweb_runner.inputs.naming import is_own, is_private, path_of

_GETTING = re.compile("RESUME|LOAD_FAST|LOAD_ATTR|RETURN_VALUE")
#: Of Django's fields. It counts all that the process has made.
_COUNTER = "creation_counter"


def importable_name(kind: type) -> str:
    found = next(each for each in kind.__mro__ if _can_be_imported(each))
    # `csv.Error` says that its module is `_csv`.
    public = found.__module__.lstrip("_")
    return f"{public if offers(public, found) else found.__module__}:{found.__name__}"


def is_public(name: str) -> bool:
    return name.isidentifier() and name[0] != "_" and not iskeyword(name) and name != _COUNTER


@cache
def attributes(kind: Any) -> list[str]:
    members = [each for base in kind.__mro__ if is_own(base) for each in vars(base).items()]
    return [
        name
        for name, each in members
        if hasattr(each, "__get__") and not callable(each) and not hasattr(each, "__func__")
    ]


@cache
def getters(kind: Any) -> list[str]:
    """Public methods that only give a private attribute, so that calling them changes nothing."""
    members = {name: each for base in kind.__mro__[::-1] for name, each in vars(base).items()}
    codes = {name: each.__code__ for name, each in members.items() if type(each) is FunctionType}
    return [
        name
        for name, code in codes.items()
        if is_public(name) and path_of(code.co_filename) and code.co_argcount == len(code.co_names) == 1
        if is_private(code.co_names[0])
        and not isinstance(members.get(code.co_names[0]), property)
        and all(_GETTING.match(each.opname) for each in get_instructions(code))
    ]


def _can_be_imported(kind: type) -> bool:
    if kind.__module__ == SCRIPT_MODULE:
        return kind.__qualname__ == kind.__name__
    may_move = "._" in kind.__module__ and not is_own(kind)
    return offers(kind.__module__, kind) and not (is_private(kind.__name__) or may_move)


def offers(module: str, definition: type | FunctionType) -> bool:
    """Under the definition's own name."""
    return getattr(sys.modules.get(module), definition.__name__, None) is definition
