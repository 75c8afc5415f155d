"""What a worker needs to fetch a run's commits."""

from mutweb.runs.models import Run
from mutweb_engine.checkout import Access


def access_for(run: Run) -> Access:
    return Access(public_only=not run.project.trusted)
