"""A pull request's state, and the run that follows from it. Its row is locked before its run's."""

from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from mutweb import limits
from mutweb.forges.models import Connection, PullRequest
from mutweb.forges.records import PullChanged, PullState
from mutweb.runs import lifecycle
from mutweb.runs.models import Run, State, Trigger
from mutweb.runs.storable import storable_text

#: How long the API and the webhooks may disagree before the API is believed: about 9 seconds of retries.
_VISITS_IN_DOUBT = 3


def wake(pulls: QuerySet[PullRequest]) -> int:
    """Have a worker visit them now."""
    return pulls.update(due_at=Now(), active_at=Now())


def wake_for_run(run: Run, **_: object) -> None:
    wake(PullRequest.objects.filter(run=run))


@transaction.atomic
def hear(connection: Connection, event: PullChanged) -> None:
    """Take a webhook's word, unless it is older than what is known."""
    state = replace(event.state, is_open=False) if event.action == "closed" else event.state
    known = connection.pulls.filter(number=state.number)
    if event.action != "edited":
        known.get_or_create(
            connection=connection,
            number=state.number,
            defaults={"head": state.head, "base": state.base, "from_fork": state.from_fork},
        )
    if pull := known.select_for_update().first():
        if not _is_late(pull, state, event):
            _adopt(pull, state)
        wake(known)


@transaction.atomic
def compare(seen: PullRequest, state: PullState | None) -> PullRequest:
    """Take the API's word where it is newer, which mends webhooks that were lost or came out of order."""
    pull = _lock(seen)
    if _essence(pull) != _essence(seen):
        return pull  # A webhook came while the API was being read.
    if not state or not _api_leads(pull, state):
        _settle(pull)
    elif _order(pull, state) > 0:
        _adopt(pull, state)
    else:
        _adopt(pull, replace(state, is_open=pull.is_open, is_draft=pull.is_draft))
    return pull


@transaction.atomic
def approve(seen: PullRequest, by: str) -> PullRequest:
    """Let a fork's code run, now and after later pushes."""
    pull = _lock(seen)
    if pull.from_fork and not pull.approved_by:
        pull.approved_by = storable_text(by)
        _settle(pull)
        wake(PullRequest.objects.filter(pk=pull.pk))
    return pull


@transaction.atomic
def run_again(seen: PullRequest) -> PullRequest:
    """Does nothing unless its run failed."""
    pull = _lock(seen)
    if pull.can_run_again:
        pull.run = None
        _settle(pull, even_if_paused=True)
        wake(PullRequest.objects.filter(pk=pull.pk))
    return pull


def claim(run: Run, **_: object) -> None:
    """A run that was asked for by hand takes the place of a pull request's failed run of the same change."""
    same = PullRequest.objects.filter(connection=run.project_id, head=run.head, base=run.base, is_open=True)
    if pull := next((each for each in same.select_for_update() if each.can_run_again), None):
        run.series, run.title = pull.series, run.title or pull.title
        run.save()
        pull.run = run
        pull.save()
        wake(same)


@transaction.atomic
def apply_options(connection: Connection) -> None:
    """After the project's options or secrets have changed."""
    open_pulls = connection.pulls.filter(is_open=True)
    for pull in open_pulls.select_for_update():
        _settle(pull)
    open_pulls.update(published_run=None)
    wake(open_pulls | connection.pulls.exclude(problem=""))


def _lock(pull: PullRequest) -> PullRequest:
    return PullRequest.objects.select_for_update().get(pk=pull.pk)


def _essence(pull: PullRequest | PullState) -> tuple[object, ...]:
    return pull.head, pull.base, pull.is_open, pull.is_draft


def _order(pull: PullRequest, state: PullState) -> float:
    """Positive when `state` is newer; 0 when the forge's clock cannot tell."""
    return (state.at - pull.changed_at).total_seconds() if state.at and pull.changed_at else 0


def _was_superseded(pull: PullRequest, head: str) -> bool:
    return head != pull.head and pull.runs().filter(head=head).exists()


def _api_leads(pull: PullRequest, state: PullState) -> bool:
    order = _order(pull, state)
    if state.head == pull.head or not pull.is_open:
        return order > 0 and _essence(state) != _essence(pull)
    # The API can lag, and can name a fork's commit before the base repository has a ref to fetch it by.
    is_sure = order > 0 and not (pull.from_fork or _was_superseded(pull, state.head))
    return is_sure or pull.failures >= _VISITS_IN_DOUBT


def _is_late(pull: PullRequest, state: PullState, event: PullChanged) -> bool:
    # One that follows on from what is known needs no clock. If it is late after all, the API will say so.
    follows = event.before == pull.head if pull.is_open else event.action == "reopened"
    if follows:
        return False
    if order := _order(pull, state):
        return order < 0
    return not pull.is_open or (event.action != "closed" and _was_superseded(pull, state.head))


def _adopt(pull: PullRequest, state: PullState) -> None:
    if pull.run and (pull.head, pull.base) != (state.head, state.base):
        lifecycle.cancel(pull.run.pk, "A newer push to the pull request took its place.")
        pull.run = None
    elif pull.run and state.is_open and not pull.is_open:
        pull.published_run = None  # Nothing new was posted while it was closed.
        if pull.run.state == State.FAILED:
            pull.run = None
    pull.head, pull.base, pull.is_open, pull.is_draft = state.head, state.base, state.is_open, state.is_draft
    pull.title = storable_text(state.title)[: limits.TITLE_CHARACTERS]
    pull.from_fork |= state.from_fork and state.is_open
    pull.changed_at, pull.failures = state.at or pull.changed_at, 0
    _settle(pull)


def _settle(pull: PullRequest, even_if_paused: bool = False) -> None:
    """Start or cancel its run as its state asks, and save it."""
    if not pull.is_open or pull.waits_for:
        if pull.run:
            why = "became a draft" if pull.is_open else "was closed"
            lifecycle.cancel(pull.run.pk, f"The pull request {why}.")
            pull.run.refresh_from_db()
    elif pull.connection.project.paused and not even_if_paused:
        pass
    elif not pull.run or (pull.run.state == State.CANCELLED and not pull.run.cancelled_by_hand):
        pull.run = None
        # With the project's queue full, the next visit tries again.
        with suppress(lifecycle.TooManyRuns):
            project = pull.connection.project
            pull.run = lifecycle.submit(
                project,
                None,
                pull.head,
                pull.base,
                pull.title,
                series=pull.series,
                trigger=Trigger.PULL_REQUEST,
            )
    pull.save()
