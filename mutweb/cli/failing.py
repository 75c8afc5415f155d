import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mutweb_engine.errors import MutwebError, UsageError


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the command with a cause and a next step, and no traceback."""
    from mutweb.render import terminal

    try:
        yield
    except (MutwebError, OSError) as raised:
        error = (
            raised
            if isinstance(raised, MutwebError)
            else UsageError(f"{raised}.", "Check the path and its rights.")
        )
        terminal.show_error(error)
        sys.exit(error.exit_status)
