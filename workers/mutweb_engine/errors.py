"""Failures that the user can mend. Each names its cause and the next step."""


class MutwebError(Exception):
    exit_status: int

    def __init__(self, cause: str, next_step: str, output: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.next_step = next_step
        #: What the tested project printed. Untrusted.
        self.output = output


class UsageError(MutwebError):
    """The command or the settings are wrong."""

    exit_status = 2


class CouldNotMeasure(MutwebError):
    """The request was sound, but the project could not be run."""

    exit_status = 3
