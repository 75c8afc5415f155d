import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from mutweb import limits
from mutweb.runs import lifecycle
from mutweb.runs.leases import Lease, LeaseLost
from mutweb.runs.models import Job, Run
from mutweb.runs.sweeper import sweep
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.request import Progress


@pytest.fixture
def job(project, member):
    return lifecycle.submit(project, member, "main").jobs.get()


def lapse():
    Job.objects.filter(state="running").update(lease_ends_at=timezone.now() - timedelta(minutes=1))


def finish(lease):
    with lease.finishing():
        pass


def at_once(action, items):
    barrier = threading.Barrier(len(items))

    def act(item):
        try:
            connection.ensure_connection()
            barrier.wait()
            return action(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(act, items))


def test_a_renewed_lease_is_left_alone(job):
    lease = Lease.claim(job.pk)
    lapse()
    lease.renew(Progress("Working"))
    sweep()
    assert Lease.claim(job.pk) is None


def test_after_a_lapse_only_the_new_holder_can_write(job):
    old = Lease.claim(job.pk)
    lapse()
    sweep()
    new = Lease.claim(job.pk)
    error = CouldNotMeasure("Late.", "None.")
    for write in (
        lambda: old.renew(Progress("Late")),
        lambda: finish(old),
        lambda: old.fail(error),
        old.hand_back,
    ):
        with pytest.raises(LeaseLost):
            write()
    finish(new)
    assert (Run.objects.get().state, new.job.attempts) == ("done", 2)


def test_attempts_are_bounded(job):
    for _ in range(limits.ATTEMPTS_PER_JOB):
        assert Lease.claim(job.pk)
        lapse()
        sweep()
    run = Run.objects.get()
    assert (run.state, run.scores) == ("failed", {})
    assert "stopped answering" in run.error_cause
    assert Lease.claim(job.pk) is None


def test_handing_back_costs_no_attempt(job):
    Job.objects.update(nudged_at=timezone.now())
    Lease.claim(job.pk).hand_back()
    assert Job.objects.get().nudged_at is None
    assert Lease.claim(job.pk).job.attempts == 1


def test_one_failed_shard_stops_the_others(job):
    other = Lease.claim(Job.objects.create(run=job.run, analysis="model").pk)
    Lease.claim(job.pk).fail(CouldNotMeasure("Broken.", "Mend it."))
    with pytest.raises(LeaseLost):
        finish(other)
    assert Run.objects.get().state == "failed"


def test_only_an_unanswered_job_is_nudged_again(job, django_capture_on_commit_callbacks):
    def nudges():
        with django_capture_on_commit_callbacks(execute=True) as sent:
            sweep()
        return len(sent)

    assert [nudges(), nudges()] == [1, 0]
    Job.objects.update(nudged_at=timezone.now() - timedelta(hours=1))
    assert nudges() == 1


@pytest.mark.django_db(transaction=True)
def test_of_many_deliveries_at_once_one_gets_the_job(job):
    assert sum(lease is not None for lease in at_once(Lease.claim, [job.pk] * 6)) == 1


@pytest.mark.django_db(transaction=True)
def test_shards_that_end_at_once_conclude_the_run(job):
    jobs = [job, *(Job.objects.create(run=job.run, analysis=name) for name in "abcde")]
    at_once(finish, [Lease.claim(each.pk) for each in jobs])
    assert Run.objects.get().state == "done"
