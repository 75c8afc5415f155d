"""The oracle: the mutant on disk, and the whole suite in a new interpreter."""

from dataclasses import replace

from mutweb_contract.findings import DETECTED, UNDETECTED, Status
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.trials import Verdict, run_trial
from mutweb_engine.mutants import Mutant

CHECKABLE = DETECTED | UNDETECTED | {Status.EQUIVALENT}


def correction(job: Job, profile: Profile, mutant: Mutant, verdict: Verdict) -> Verdict | None:
    """The right verdict, if the given one is wrong. A kill and a timeout agree: both are detections."""
    outcome = run_trial(job, profile, "fresh", None, mutant, patient=True)
    if outcome.may_be_crowded and verdict.status not in DETECTED:
        if run_trial(job, profile, "fresh", None, None, patient=True).culprit:
            return None
        outcome = run_trial(job, profile, "fresh", None, mutant, patient=True)
    if bool(outcome.culprit) == (verdict.status in DETECTED):
        return None
    right = outcome.detection() if outcome.culprit else Verdict(Status.SURVIVED)
    reason = f"--verify overturned the verdict {verdict.status}. {right.reason or ''}".strip()
    return replace(right, reason=reason, covered_by=verdict.covered_by)
