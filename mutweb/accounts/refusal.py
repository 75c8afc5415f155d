from collections.abc import Mapping


class Refused(Exception):
    """A change that the present state forbids. The message gives the cause and the next step."""

    def __init__(self, message: str, facts: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        #: For a program: the API adds them to its answer.
        self.facts = facts or {}
