"""What can go wrong in talking to a forge."""

from collections.abc import Iterator
from contextlib import contextmanager

from mutweb_engine.errors import CouldNotMeasure

UNAVAILABLE = "The forge is not available"


class ForgeError(CouldNotMeasure):
    #: The least time to let pass before the next try.
    wait_seconds = 0.0


class Unavailable(ForgeError):
    def __init__(self, why: str, wait_seconds: float = 0) -> None:
        super().__init__(f"{UNAVAILABLE}: {why}.", "Results are kept, and mutweb will try again.")
        self.wait_seconds = wait_seconds


class RateLimited(Unavailable):
    def __init__(self, wait_seconds: float) -> None:
        super().__init__("its rate limit was reached", wait_seconds)


class Unreadable(Unavailable):
    def __init__(self, fault: str) -> None:
        super().__init__(f"its answer is malformed ({fault})")


class Lagging(ForgeError):
    """No fault: the forge's API and its webhooks disagree for a few seconds after a push."""

    def __init__(self) -> None:
        super().__init__("The forge has not caught up with the latest push.", "mutweb will try again.")


class Refused(ForgeError):
    def __init__(self, request: str, status: int, message: str) -> None:
        super().__init__(f"The forge answered {status} to {request}. {message}".strip(), _advice(status))
        self.status = status

    @property
    def blames_content(self) -> bool:
        return self.status in (400, 422)


@contextmanager
def unless_missing() -> Iterator[None]:
    """Carry on after a 404."""
    try:
        yield
    except Refused as refusal:
        if refusal.status != 404:
            raise


def _advice(status: int) -> str:
    if status == 401:
        return "Give the project a token that is still valid."
    if status < 400:
        return "Redirects are not followed. Give the project the forge's present address and repository."
    return "Check the forge's address, the repository's name, and what the token may do."
