"""One visit to a pull request: read its state, publish what is owed, and collect what members said."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from mutweb import limits
from mutweb.forges import listening, publishing, pulls, schedule, statuses
from mutweb.forges.base import Forge
from mutweb.forges.errors import (
    UNAVAILABLE,
    ForgeError,
    Lagging,
    RateLimited,
    Refused,
    Unreadable,
    unless_missing,
)
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection, PullRequest
from mutweb.forges.records import PullState
from mutweb.forges.schedule import Hold
from mutweb.forges.signals import run_published
from mutweb.runs.leases import LeaseLost
from mutweb.runs.models import Run, State
from mutweb.runs.storable import storable_text
from mutweb_engine.errors import MutwebError

logger = logging.getLogger(__name__)

#: How git says that a server is down.
_FETCH_FAILED = re.compile(r"^fatal: unable to access|^error: RPC failed|^ssh: connect to host", re.MULTILINE)


def visit(hold: Hold) -> None:
    if not (pull := PullRequest.objects.filter(pk=hold.pull_id).first()):
        return
    try:
        with forge_of(pull.connection, hold.renew) as forge:
            pull = _reconcile(forge, pull)
    except LeaseLost:
        return
    except MutwebError as error:
        _try_later(hold, pull, error)
    except (OperationalError, InterfaceError):
        raise  # Nothing can be recorded. The lease lapses, and the visit is made again.
    except Exception as error:
        logger.exception("The visit to %s failed.", pull)
        cause = f"mutweb itself failed, with {type(error).__name__}."
        _try_later(hold, pull, ForgeError(cause, "Ask an administrator to read the worker's log."))
    else:
        hold.release(schedule.poll_seconds(pull) if _expects_more(pull) else None)


def _reconcile(forge: Forge, pull: PullRequest) -> PullRequest:
    state = _present_state(forge, pull)
    pull = pulls.compare(pull, state)
    if pull.waits_for == "approval" and (member := listening.approver(forge, pull)):
        pull = pulls.approve(pull, member.login or member.id)
    if _could_not_fetch(pull):
        pull = pulls.run_again(pull)
    if pull.is_open and state and state.head != pull.head:
        raise Lagging
    steps: list[Callable[[Forge, PullRequest], None]] = [listening.collect_votes]
    if not pull.connection.silent:
        steps = [_publish, statuses.publish, *steps]
    # A token that lacks one permission should not lose the other steps.
    refusals = []
    for step in steps:
        try:
            step(forge, pull)
        except Refused as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    return pull


def _present_state(forge: Forge, pull: PullRequest) -> PullState | None:
    """None leaves the webhooks' word standing. A repository out of reach fails the next request."""
    with suppress(Unreadable), unless_missing():
        return forge.pull_state(pull.number)
    return None


def _publish(forge: Forge, pull: PullRequest) -> None:
    run = pull.run
    if run and run.state in (State.DONE, State.FAILED) and pull.published_run_id != run.pk:
        publishing.publish(forge, pull, run)
        pull.published_run = run
        pull.save(update_fields=["published_run"])
        run_published.send(Run, run=run)


def _could_not_fetch(pull: PullRequest) -> bool:
    """The forge was down for its run, and has just answered again."""
    if not (pull.run and pull.can_run_again):
        return False
    was_down = pull.run.error_cause.startswith(UNAVAILABLE) or _FETCH_FAILED.search(pull.run.error_output)
    attempts = pull.runs().filter(head=pull.head, state=State.FAILED).count()
    return bool(was_down) and attempts < limits.FETCH_ATTEMPTS_PER_PUSH


def _expects_more(pull: PullRequest) -> bool:
    if not pull.is_open:
        return False
    # An unfinished run wakes it when it ends, but a crash can lose that.
    unfinished = pull.waits_for != "draft" and (pull.run is None or pull.run.is_unfinished)
    return unfinished or pull.comments.filter(posted=True).exists()


def _try_later(hold: Hold, pull: PullRequest, error: MutwebError) -> None:
    wait = error.wait_seconds if isinstance(error, ForgeError) else 0
    if isinstance(error, RateLimited):
        until = timezone.now() + timedelta(seconds=wait)
        Connection.objects.filter(pk=pull.connection_id).update(paused_until=until)
    problem = storable_text(f"{error.cause} {error.next_step}")
    if isinstance(error, Lagging) and pull.failures < 5:
        problem = ""
    elif problem != pull.problem:
        logger.warning("%s: %s", pull, problem)
    retry = wait or schedule.retry_seconds(pull)
    hold.release(retry, failures=pull.failures + 1, problem=problem, firm=wait > 0)
