"""Chooses the stored verdicts that a run's prediction learns from."""

from django.db.models import QuerySet

from mutweb.projects.models import Project
from mutweb.runs.models import Run, State, StoredFinding
from mutweb_contract.findings import Finding, Status
from mutweb_engine import prediction

MOST_RUNS = 200
#: Pushes repeat their mutants, so more rows are read than are kept.
_MOST_ROWS = 3 * prediction.MOST_EXAMPLES
_FIELDS = ("fingerprint", "operator", "status", "path", "detail__context", "detail__features")


def predictor(project: Project) -> prediction.Predictor | None:
    """From the project's own results, or else with its team's added. Never from another team's."""
    done = Run.objects.filter(state=State.DONE)
    examples = _examples(done.filter(project=project))
    if not prediction.enough(examples):
        examples += _examples(done.filter(project__team=project.team_id).exclude(project=project))
    return prediction.Predictor(examples) if prediction.enough(examples) else None


def _examples(runs: QuerySet[Run]) -> list[Finding]:
    """The newest verdict on each mutant, the newest first."""
    judged = StoredFinding.objects.filter(
        run__in=runs[:MOST_RUNS], analysis="code", status__in=[status.value for status in prediction.JUDGED]
    )
    # Within a run, fingerprints give an even sample of the files.
    rows = judged.order_by("-run_id", "fingerprint").values_list(*_FIELDS)[:_MOST_ROWS]
    newest: dict[str, Finding] = {}
    for fingerprint, operator, status, path, context, features in rows:
        if features and fingerprint not in newest:
            newest[fingerprint] = Finding(
                fingerprint, "code", operator, Status(status), path=path, context=context, features=features
            )
    return list(newest.values())
