"""The errors behind an error."""

from __future__ import annotations

import builtins
from itertools import islice

_MOST = 30
_GROUP = getattr(builtins, "BaseExceptionGroup", ())


def with_causes(error: BaseException) -> list[BaseException]:
    """Outermost first, with a group's members and what `from None` hides."""
    found = [error]
    for each in islice(found, _MOST):
        cause = each.__context__ if each.__cause__ is None else each.__cause__
        found += [] if cause is None else [cause]
        found += getattr(each, "exceptions", ()) if isinstance(each, _GROUP) else ()
    return found[:_MOST]


def messages(errors: list[BaseException]) -> str:
    """`str` would run the project's code, which may fail."""
    return "\n".join(": ".join([type(each).__name__, *_texts(each.args)]) for each in errors)


def _texts(arguments: object) -> list[str]:
    """An error about a command or a call may have given `args` a meaning of its own."""
    return [each for each in arguments if type(each) is str] if type(arguments) is tuple else []
