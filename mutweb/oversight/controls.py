"""Cancel, re-run and pause. Each checks the role, for pages and the API alike."""

from django.db import transaction

from mutweb.accounts import audit, roles
from mutweb.accounts.models import Role, User
from mutweb.accounts.refusal import Refused
from mutweb.forges import pulls
from mutweb.forges.models import Connection, PullRequest
from mutweb.projects.models import Project
from mutweb.runs import lifecycle
from mutweb.runs.models import Run, Trigger


@transaction.atomic
def cancel(run: Run, user: User) -> None:
    roles.require(user, run.project.team_id, Role.MEMBER)
    if not lifecycle.lock(run.pk).is_unfinished:
        raise Refused("This run has already ended. There is nothing to cancel.")
    lifecycle.cancel(run.pk, f"{user.username} cancelled it.", by_hand=True)
    audit.record(run.project.team_id, user, "run.cancelled", f"{run.project}: run {run.pk}")


@transaction.atomic
def rerun(run: Run, user: User) -> Run:
    """A branch is read afresh, so that a test which was pushed since then counts."""
    roles.require(user, run.project.team_id, Role.MEMBER)
    if run.is_unfinished:
        raise Refused("This run has not ended. Wait for it, or cancel it first.")
    if run.trigger == Trigger.SCREENING:
        raise Refused("A screening's inputs are not kept. Post them again.")
    current = PullRequest.objects.filter(run=run, is_open=True)
    pull = current.select_for_update().first()
    if pull and pull.waits_for:
        why = "is a draft" if pull.waits_for == "draft" else "comes from a fork that is not approved"
        raise Refused(f"Its pull request {why}. It will run by itself once that has changed.")
    title, series = run.title if run.base else "", pull.series if pull else ""
    again = lifecycle.submit(run.project, user, run.head, run.base, title, matrix=run.matrix, series=series)
    if pull:
        pulls.wake(current)
        current.update(run=again)
    return again


@transaction.atomic
def set_paused(project: Project, user: User, paused: bool) -> None:
    roles.require(user, project.team_id, Role.MAINTAINER)
    project.paused = paused
    if not Project.objects.filter(pk=project.pk, paused=not paused).update(paused=paused):
        return
    audit.record(project.team_id, user, "project.paused" if paused else "project.resumed", project)
    if connection := Connection.objects.filter(project=project).first():
        pulls.apply_options(connection)
