"""`mutweb worker`: a Celery worker that takes jobs from the queues."""

import os
import signal
import sys
import threading
import warnings
from pathlib import Path

import click

from mutweb.cli.startup import CannotStart, check_connections, data_dir_option, start_django
from mutweb_engine.errors import MutwebError

QUEUES = ("cpu", "gpu")


@click.command()
@click.option("--queue", "queues", type=click.Choice(QUEUES), multiple=True, help="[default: both]")
@click.option(
    "--concurrency",
    type=click.IntRange(min=1),
    default=2,
    show_default=True,
    help="Jobs at once. Each job uses every core.",
)
@data_dir_option
@click.option("--stop-with-stdin", is_flag=True, hidden=True)
def worker(queues: tuple[str, ...], concurrency: int, data_dir: Path | None, stop_with_stdin: bool) -> None:
    """Take jobs from the queues and run them."""
    start_django(data_dir)
    check_connections()
    from mutweb_worker import confinement
    from mutweb_worker.app import app

    try:
        confinement.policy()
    except MutwebError as error:
        raise CannotStart(error.cause, error.next_step) from None
    click.echo(confinement.announcement(), err=True)
    if os.geteuid() == 0:
        click.echo("Warning: the worker runs as root, and so will the tests. Prefer another user.", err=True)
        # Celery's own warning advises an option that this command does not have.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    if stop_with_stdin:
        threading.Thread(target=_stop_when_stdin_closes, daemon=True).start()
    # Threads are enough, since the engine does its work in child processes.
    running = app.Worker(
        queues=list(queues or QUEUES),
        pool="threads",
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    running.start()
    sys.exit(running.exitcode)


def _stop_when_stdin_closes() -> None:
    """The pipe closes even when the parent is killed outright."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
