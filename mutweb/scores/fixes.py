"""Findings that someone asked to have fixed, until a later run shows that they need no more attention."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from mutweb.forges.models import PullRequest
from mutweb.projects.models import Project
from mutweb.review.models import Choice, Vote
from mutweb.runs.models import Run, State, StoredFinding
from mutweb.scores import history
from mutweb.scores.models import Settlement
from mutweb_contract.findings import DETECTED, GAPS, UNDETECTED, Status

_FIXED = {status.value for status in (*DETECTED, Status.HELD)}
_STANDING = {status.value for status in GAPS | UNDETECTED}
_UNJUDGED = {Status.SKIPPED.value, Status.ERROR.value}
_SAME_FINDING = {part: OuterRef(part) for part in ("project", "fingerprint")}


def open_items(projects: QuerySet[Project] | Iterable[int]) -> QuerySet[Vote]:
    """The first Please fix of each open finding, oldest first."""
    asked = Vote.objects.filter(choice=Choice.PLEASE_FIX)
    before = Q(cast_at__lt=OuterRef("cast_at")) | Q(cast_at=OuterRef("cast_at"), pk__lt=OuterRef("pk"))
    first = asked.filter(
        ~Exists(Settlement.objects.filter(**_SAME_FINDING)),
        ~Exists(asked.filter(before, **_SAME_FINDING)),
        project__in=projects,
        finding__isnull=False,
    )
    return first.select_related("finding", "project").defer("finding__test_ids").order_by("cast_at", "pk")


def on_vote_saved(instance: Vote, **_: Any) -> None:
    """A vote may be cast on an old run's page, when a newer run has settled the matter already."""
    if instance.choice != Choice.PLEASE_FIX or not instance.finding:
        return
    origin = instance.finding.run
    pushes = Run.objects.filter(project=origin.project_id, series=origin.series, state=State.DONE)
    newest = history.scored().filter(project=origin.project_id).first()
    runs = [pushes.first() if origin.series else None, newest.run if newest else None]
    for run in sorted(filter(None, runs), key=lambda run: run.pk):
        if run.pk >= origin.pk:
            settle(run, Q(fingerprint=instance.fingerprint))


def settle(run: Run, which: Q | None = None) -> None:
    """A change's run speaks for the votes on that change, and a whole project's for all."""
    votes = Vote.objects.filter(which or Q(), project=run.project_id, choice=Choice.PLEASE_FIX)
    votes = votes.filter(finding__run__lte=run.pk)
    if run.base:
        votes = votes.filter(Q(finding__run=run) | Q(finding__run__series=run.series or None))
    if not (asked := list(votes.values_list("fingerprint", "finding__analysis", "finding__run__series"))):
        return
    now = dict(
        run.findings.filter(fingerprint__in=votes.values("fingerprint")).values_list("fingerprint", "status")
    )
    covered = _series_covered(run)
    merged = set() if run.base else _once_merged(run, {each for each, *_ in asked} - now.keys())
    # An analysis that was not run says nothing of its findings. With no mutant left, `code` is not run.
    analyses = {"code", *run.summary.counts}
    outcomes = {}
    for fingerprint, analysis, series in asked:
        status = now.get(fingerprint)
        if status is None and not ((series in covered or fingerprint in merged) and analysis in analyses):
            continue
        if status not in _STANDING | _UNJUDGED:
            outcomes[fingerprint] = status in _FIXED
    settlements = Settlement.objects.filter(project=run.project_id)
    settlements.filter(fingerprint__in=[each for each, status in now.items() if status in _STANDING]).delete()
    for fingerprint in settlements.values_list("fingerprint", flat=True):
        outcomes.pop(fingerprint, None)
    Settlement.objects.bulk_create(
        [
            Settlement(project_id=run.project_id, fingerprint=fingerprint, run=run, fixed=fixed)
            for fingerprint, fixed in outcomes.items()
        ],
        ignore_conflicts=True,
    )


def _once_merged(run: Run, fingerprints: set[str]) -> set[str]:
    """Those that the default branch has held. Of a change with no pull request, nothing else tells."""
    scored = history.scored().filter(project=run.project_id).values("run")
    seen = StoredFinding.objects.filter(run__in=scored, fingerprint__in=fingerprints)
    return set(seen.values_list("fingerprint", flat=True).distinct())


def _series_covered(run: Run) -> set[str]:
    """Those whose findings are gone if this run lacks them. The default branch lacks open changes."""
    if run.base:
        return {run.series}
    ended = PullRequest.objects.filter(connection=run.project_id, is_open=False).only("number")
    return {"", *(pull.series for pull in ended)}
