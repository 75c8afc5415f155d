"""Telling workers that a job waits. A nudge may be lost or doubled: the job's row is the truth."""

import logging

from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from mutweb.runs.models import Job
from mutweb_worker.app import WORK_TASK, app

logger = logging.getLogger(__name__)


def nudge(job: Job) -> None:
    transaction.on_commit(lambda: _send(job))


def _send(job: Job) -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(WORK_TASK, args=[job.pk], queue=job.queue, connection=connection, retry=False)
    except (OperationalError, OSError) as error:
        logger.warning("The broker is not answering (%s). The sweeper will queue %s.", error, job)
    else:
        Job.objects.filter(pk=job.pk).update(nudged_at=timezone.now())


def broker_answers() -> bool:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (OperationalError, OSError):
        return False
    return True
