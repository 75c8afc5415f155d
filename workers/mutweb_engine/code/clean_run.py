"""One run of the whole suite without any mutant."""

from collections.abc import Sequence

from mutweb_contract.messages import EXIT, Road, Trial, TrialResult
from mutweb_engine.code import setup_checks
from mutweb_engine.code.job import Job
from mutweb_engine.runner import RunnerLost

_EXIT_SECONDS = 10


def clean_run(
    job: Job,
    road: Road,
    *,
    direct: bool,
    trace: Sequence[str] | None = None,
    excluded: Sequence[str] = (),
    tolerated: Sequence[str] = (),
) -> TrialResult:
    lab = job.suite.lab
    trial = Trial(
        tests=None,
        excluded=list(excluded),
        tolerated=list(tolerated),
        limits={EXIT: _EXIT_SECONDS},
        default_limit=lab.project.settings.test_timeout,
        trace=None if trace is None else list(trace),
        watch=road != "fresh",
        direct=direct,
        seeded=trace is not None,
        survey=True,
        uses=lab.request.verdicts is not None,
    )
    try:
        result = job.run(road, trial)
    except RunnerLost as error:
        raise setup_checks.cannot_start(lab, str(error), job.output(road)) from error
    setup_checks.require_collection(lab, result, lambda: job.output(road))
    return result


def failures(result: TrialResult) -> dict[str, str]:
    """Each step that failed, with its message."""
    failed = {step.id: step.message for step in result.steps if step.outcome == "failed"}
    if result.unfinished:
        ended = result.stopped_by == "exit"
        failed[result.unfinished] = "it ends the interpreter" if ended else "it does not finish"
    return failed
