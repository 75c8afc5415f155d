"""The commit status that a pull request should have."""

from dataclasses import asdict
from typing import Literal

from mutweb import limits
from mutweb.forges.base import Forge
from mutweb.forges.models import PullRequest
from mutweb.forges.records import CommitStatus
from mutweb.forges.signals import judging_change
from mutweb.forges.summary import percent
from mutweb.render.markdown import counted
from mutweb.runs.models import Run, State
from mutweb_contract.findings import Status

_Verdict = tuple[Literal["pending", "success", "failure", "error", "cancelled"], str]


def publish(forge: Forge, pull: PullRequest) -> None:
    if not (verdict := _verdict(pull)):
        return
    # Some servers refuse characters outside the basic plane here.
    description = "".join(each for each in " ".join(verdict[1].split()) if each <= "\uffff")
    if len(description) > limits.STATUS_CHARACTERS:
        description = description[: limits.STATUS_CHARACTERS - 1] + "…"
    page = pull.connection.link((pull.run or pull.connection).get_absolute_url())
    status = CommitStatus(pull.head, verdict[0], description, page)
    if asdict(status) != pull.status:
        forge.set_status(pull, status)
        pull.status = asdict(status)
        pull.save(update_fields=["status"])


def _verdict(pull: PullRequest) -> _Verdict | None:
    run = pull.run
    if run and run.state == State.DONE:
        return _of_results(run, pull.connection.threshold)
    if run and run.state == State.FAILED:
        return "error", f"Could not measure: {run.error_cause}"
    if pull.waits_for == "approval":
        return "pending", 'This fork waits for approval. A member can give it by commenting "mutweb approve".'
    if run and run.cancelled_by_hand:
        return "cancelled", f"Not measured: {run.error_cause}"
    if pull.is_open and not pull.waits_for:
        if pull.connection.project.paused and not (run and run.is_unfinished):
            return "pending", "This project is paused. It runs once a maintainer resumes it."
        return "pending", "Trying faults against the tests."
    left_pending = (pull.status.get("commit"), pull.status.get("state")) == (pull.head, "pending")
    return (
        ("cancelled", "Cancelled: closed before it was measured.")
        if left_pending and not pull.is_open
        else None
    )


def _of_results(run: Run, threshold: float | None) -> _Verdict:
    comments = run.findings.filter(commented=True).count()
    said = f"{counted(comments, 'comment')}." if comments else "No comments."
    if (strength := run.scores.get("test_strength")) is None:
        if (
            threshold
            and run.findings.filter(analysis="code", status__in=[Status.ERROR, Status.SKIPPED]).exists()
        ):
            return "error", "Could not measure: no mutant was judged."
        return "success", f"{said} No code mutant was measured."
    if threshold is not None and strength < threshold:
        return (
            "failure",
            f"{said} Test strength is {percent(strength)}, under the threshold of {threshold:g}%.",
        )
    if objection := next((answer for _, answer in judging_change.send(Run, run=run) if answer), None):
        return "failure", f"{said} {objection}"
    return "success", f"{said} Test strength is {percent(strength)}."
