"""What a project's votes and history tell its next run."""

from dataclasses import replace

from mutweb.review.weights import weights_of
from mutweb.runs.models import Run
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings


def pin(run: Run, settings: Settings) -> None:
    """Once, in the transaction that ends the prepare step, which then saves the run."""
    run.weights = weights_of(run.project)


def steered(request: RunRequest, run: Run) -> RunRequest:
    return replace(request, weights=run.weights)
