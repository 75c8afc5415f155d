"""Runs one later stage on mutants whose verdicts are known, without judging them again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from mutweb_contract.findings import Finding
from mutweb_engine.code.baseline import Baseline
from mutweb_engine.code.forecast import WATCHING_SHARE, covering_of
from mutweb_engine.code.infection import effects_of
from mutweb_engine.code.job import Job, Suite
from mutweb_engine.code.profile import Profile
from mutweb_engine.effects import Effects
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant, mutants_of
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.sandbox.files import temporary_folder
from mutweb_engine.settings import Settings
from mutweb_engine.source import Source
from mutweb_engine.suggestions.suggester import suggest
from mutweb_worker import confinement


def search(request: RunRequest, findings: Sequence[Finding]) -> None:
    """For inputs, as the request says."""
    with _measured(replace(request, suggest=True), findings) as (job, profile, by_mutant):
        job.close()
        suggest(job.suite, profile, by_mutant)


def watch(request: RunRequest, findings: Sequence[Finding]) -> dict[str, Effects]:
    """By id, within the share of the default budget that a change gives it. No verdict is passed on."""
    seconds = WATCHING_SHARE * Settings().budget
    with _measured(request, findings) as (job, profile, by_mutant):
        effects = effects_of(covering_of(by_mutant, profile), job, profile, seconds)
    return {mutant.id: seen for mutant, seen in effects.items()}


@contextmanager
def _measured(
    request: RunRequest, findings: Sequence[Finding]
) -> Iterator[tuple[Job, Profile, dict[Mutant, Finding]]]:
    """After the clean runs, in the sandbox."""
    paths = sorted({finding.path or "" for finding in findings})
    sources = (Source(path, (request.directory / path).read_bytes()) for path in paths)
    mutants = {mutant.id: mutant for source in sources for mutant in mutants_of(source)}
    with temporary_folder("mutweb-") as folder:
        lab = Lab(confinement.applied_to(request), Project.of(request), folder)
        try:
            lab.set_up()
            job = Job(Suite(lab, list(lab.pytest_args)))
            yield job, Baseline(job, paths).measure(), {mutants[each.id]: each for each in findings}
        finally:
            lab.stop()
            lab.close(patiently=False)
