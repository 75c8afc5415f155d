"""What a worker does besides its tasks. `mutweb scheduler` does only this."""

import logging
import os
import threading
from contextlib import suppress
from pathlib import Path

from celery import signals
from django.conf import settings
from django.db import DatabaseError, close_old_connections

from mutweb.runs.sweeper import sweep
from mutweb_engine.sandbox.files import discard_abandoned
from mutweb_worker import chores, disk, heartbeat, visitors
from mutweb_worker.tasks import stopping

logger = logging.getLogger(__name__)

_SWEEPS_PER_LEASE = 9


def _sweep_until_stopped() -> None:
    while not stopping.is_set():
        try:
            close_old_connections()
            # Nobody should count on a worker that takes no job. First, since tidying up can take long.
            if disk.has_room(disk.TO_START_MB):
                heartbeat.beat()
            sweep()
            discard_abandoned()
            disk.make_room()
            if alive := os.environ.get("MUTWEB_ALIVE_FILE"):
                Path(alive).touch()
        except Exception:
            logger.exception("The sweep failed, and will be tried again.")
        stopping.wait(settings.LEASE_SECONDS / _SWEEPS_PER_LEASE)
    with suppress(DatabaseError):
        heartbeat.leave()


def _on_ready(sender: object = None, **_: object) -> None:
    heartbeat.introduce(sender)
    logger.info("The worker is ready.")
    start_duties()


def start_duties() -> None:
    threading.Thread(target=_sweep_until_stopped, name="sweeper", daemon=True).start()
    visitors.start(stopping)
    chores.start(stopping)


def _on_shutting_down(**_: object) -> None:
    stopping.set()


def _keep_django_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


signals.worker_ready.connect(_on_ready)
signals.worker_shutting_down.connect(_on_shutting_down)
signals.setup_logging.connect(_keep_django_logging)
