"""Confines untrusted code with bubblewrap, and handles the files that it leaves."""

from mutweb_engine.sandbox.policy import Sandbox
from mutweb_engine.sandbox.process import Launch, Process, start_unconfined

__all__ = ["Sandbox", "start"]


def start(launch: Launch, sandbox: Sandbox | None) -> Process:
    if sandbox is None:
        return start_unconfined(launch)
    # Imported here, so that `mutweb run` does not pay for it.
    from mutweb_engine.sandbox.confined import Confined

    return Confined(sandbox, launch)
