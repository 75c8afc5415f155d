"""Chooses the stored verdicts that a run's prediction learns from."""

import threading
from collections.abc import Sequence
from functools import cached_property

from django.db import connections
from django.db.models import QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Left

from mutweb.projects.models import Project
from mutweb.runs.models import Run, State, StoredFinding
from mutweb_contract.findings import Finding, Status
from mutweb_engine import prediction

MOST_RUNS = 200
#: Pushes repeat their mutants, so more rows are read than are kept.
MOST_ROWS = 3 * prediction.MOST_EXAMPLES
_JUDGED = [status.value for status in prediction.JUDGED]
_FIELDS = ("fingerprint", "operator", "status", "path", "detail__context", "detail__features")
_CODE = [
    Left(KT(f"detail__{side}"), prediction.MOST_CHARACTERS, output_field=TextField())
    for side in ("original", "mutated")
]


class StoredPredictor:
    """A `Steering.predict` that reads nothing until it is asked, since most runs never ask."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._thread = threading.current_thread()

    def __call__(self, mutants: Sequence[Finding]) -> list[float]:
        """Empty while there are too few verdicts to learn from."""
        return self._predictor(mutants) if self._predictor else []

    @cached_property
    def _predictor(self) -> prediction.Predictor | None:
        try:
            examples = _examples_for(self._project)
        finally:
            # The engine asks from a thread of its own, whose connection nobody else would close.
            if threading.current_thread() is not self._thread:
                connections.close_all()
        return prediction.Predictor(examples) if prediction.enough(examples) else None


def _examples_for(project: Project) -> list[Finding]:
    """The project's own, with its team's added if those are too few. Never another team's."""
    done = Run.objects.filter(state=State.DONE)
    own = _examples(done.filter(project=project))
    if prediction.enough(own):
        return own
    team = _examples(done.filter(project__team=project.team_id).exclude(project=project))
    return [*own[: prediction.MOST_EXAMPLES // 2], *team][: prediction.MOST_EXAMPLES]


def _examples(runs: QuerySet[Run]) -> list[Finding]:
    """The newest verdict on each mutant, the newest first."""
    newest: dict[str, Finding] = {}
    room = MOST_ROWS
    for run in runs.values_list("pk", flat=True)[:MOST_RUNS]:
        judged = StoredFinding.objects.filter(run=run, analysis="code", status__in=_JUDGED)
        # Fingerprints give an even sample of a large run's files.
        rows = judged.order_by("fingerprint").values_list(*_FIELDS, *_CODE)[:room]
        for fingerprint, operator, status, path, context, features, original, mutated in rows:
            if features and fingerprint not in newest:
                newest[fingerprint] = Finding(
                    fingerprint,
                    "code",
                    operator,
                    Status(status),
                    path=path,
                    original=original,
                    mutated=mutated,
                    context=context,
                    features=features,
                )
        room -= len(rows)
        if not room or len(newest) >= prediction.MOST_EXAMPLES:
            break
    return list(newest.values())[: prediction.MOST_EXAMPLES]
