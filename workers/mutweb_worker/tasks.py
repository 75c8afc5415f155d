"""The one task: take a job if it still waits, and see it to an end. Safe to run twice."""

import logging
import threading
import time
from dataclasses import replace

from django.db import InterfaceError, OperationalError

from mutweb.forges.access import access_for
from mutweb.runs.leases import Lease, LeaseLost
from mutweb.runs.lifecycle import NotTrusted
from mutweb_engine.checkout import Checkout
from mutweb_engine.errors import CouldNotMeasure, MutwebError
from mutweb_engine.request import Progress
from mutweb_engine.sandbox.files import temporary_folder
from mutweb_worker import confinement, steps
from mutweb_worker.app import WORK_TASK, app

logger = logging.getLogger(__name__)

stopping = threading.Event()


class _WorkerStopping(Exception):
    pass


def work(job_id: int) -> None:
    if not (lease := Lease.claim(job_id)):
        return
    logger.info("Started %s, on the %s queue.", lease.job, lease.job.queue)
    try:
        _see_through(lease)
    except LeaseLost:
        logger.info("Dropped %s: its run has ended, or another worker has it.", lease.job)


app.task(name=WORK_TASK)(work)


def _see_through(lease: Lease) -> None:
    try:
        _do(lease)
    except _WorkerStopping:
        lease.hand_back()
        logger.info("Handed back %s.", lease.job)
    except MutwebError as error:
        lease.fail(error)
        logger.info("Failed %s: %s", lease.job, error.cause)
    except (LeaseLost, OperationalError, InterfaceError):
        # With the database away nothing can be recorded. The lease lapses, and the job is tried again.
        raise
    except Exception as error:
        logger.exception("Failed %s.", lease.job)
        cause = f"mutweb itself failed in the {lease.job.name} step, with {type(error).__name__}."
        lease.fail(CouldNotMeasure(cause, "Ask an administrator to read the traceback in the worker's log."))
    else:
        logger.info("Finished %s.", lease.job)


def _do(lease: Lease) -> None:
    run, policy = lease.job.run, confinement.policy()
    deadline = time.monotonic() + policy.limits.job_seconds

    def on_progress(progress: Progress) -> None:
        if stopping.is_set():
            raise _WorkerStopping
        if time.monotonic() > deadline:
            raise CouldNotMeasure(
                f"The {lease.job.name} step passed {policy.limits.describe('job_seconds')}. "
                f"Its last stage was: {progress.stage}.",
                "Lower `budget` in [tool.mutweb], or ask an administrator to raise that limit.",
            )
        lease.renew(progress)

    if not run.project.trusted and confinement.obstacle():
        raise NotTrusted
    # What is opened to a project's tests is not opened to an address that any user can type.
    fetching = replace(policy, network=policy.network and replace(policy.network, allowed=()))
    with temporary_folder("mutweb-job-") as scratch:
        try:
            checkout = Checkout.clone(run.project.repository, scratch, on_progress, access_for(run), fetching)
            if lease.job.analysis:
                steps.analyse(lease, checkout, on_progress)
            else:
                steps.prepare(lease, checkout)
        except MutwebError as error:
            # The clone's path means nothing to the reader.
            error.cause = error.cause.replace(f"{scratch}/", "").replace(str(scratch), "the repository")
            raise
