"""The worker that `mutweb serve` keeps beside its web server."""

import subprocess
import sys
import threading
from contextlib import suppress

import click

_SECONDS_TO_STOP = 20
_SECONDS_BETWEEN_CHECKS = 2


def keep_worker_until(stop: threading.Event) -> None:
    process = _start()
    try:
        while not stop.wait(_SECONDS_BETWEEN_CHECKS):
            if process.poll() is not None:
                click.echo(f"The worker ended with status {process.returncode}. Starting another.", err=True)
                process = _start()
    finally:
        with suppress(OSError):  # The terminal may be gone.
            click.echo("Stopping the worker.", err=True)
        try:
            # This closes its standard input, upon which it hands back its jobs and ends.
            process.communicate(timeout=_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may be anyone's project, off the import path.
    command = [sys.executable, "-P", "-c", "from mutweb.cli.worker import worker; worker()"]
    # In a session of its own it misses the terminal's Ctrl-C, and so is told to stop just once.
    return subprocess.Popen([*command, "--stop-with-stdin"], stdin=subprocess.PIPE, start_new_session=True)
