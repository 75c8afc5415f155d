"""Scheduled runs, and what the scores send out. They have their own thread, since a server may be slow."""

import logging
import threading

from django.db import close_old_connections

from mutweb.scores import digests, scheduled, summaries, thresholds

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 10


def start(stopping: threading.Event) -> None:
    threading.Thread(target=_work_until, args=[stopping], name="chores", daemon=True).start()


def _work_until(stopping: threading.Event) -> None:
    while not stopping.wait(_IDLE_SECONDS):
        for chore in (
            scheduled.submit_due,
            summaries.catch_up,
            thresholds.send_due_statuses,
            digests.send_due,
        ):
            try:
                close_old_connections()
                chore()
            except Exception:
                logger.exception("The chore %s failed.", chore.__name__)
