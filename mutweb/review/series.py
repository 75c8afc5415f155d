"""What earlier pushes to the same change showed, and which of those comments were acted on."""

from django.db.models import QuerySet

from mutweb.review import votes
from mutweb.review.models import QuietFix
from mutweb.runs.models import Run, State, StoredFinding
from mutweb_contract.findings import DETECTED, Status

#: A comment that still holds is shown again at each push, so older pushes add little.
MOST_PUSHES = 50


def earlier_comments(run: Run) -> QuerySet[StoredFinding]:
    if not run.series:
        return StoredFinding.objects.none()
    earlier = Run.objects.filter(project=run.project_id, series=run.series, state=State.DONE, pk__lt=run.pk)
    return StoredFinding.objects.filter(run__in=earlier[:MOST_PUSHES], commented=True)


def record_quiet_fixes(run: Run) -> None:
    # A kill at the same commit is a flaky test's doing, not the author's.
    survived = earlier_comments(run).filter(status=Status.SURVIVED.value)
    shown = survived.exclude(run__head_commit=run.head_commit).values("fingerprint")
    killed = run.findings.filter(fingerprint__in=shown, status__in=[status.value for status in DETECTED])
    fixes = [
        QuietFix(project_id=run.project_id, fingerprint=row.fingerprint, finding=row, **votes.kind_of(row))
        for row in killed.defer("test_ids")
    ]
    QuietFix.objects.bulk_create(fixes, ignore_conflicts=True)
