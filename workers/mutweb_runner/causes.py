"""The errors behind an error."""

from __future__ import annotations

from collections.abc import Iterator

_MOST = 10


def with_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Outermost first, with those that `from None` hides."""
    for _ in range(_MOST):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
