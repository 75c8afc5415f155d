"""Runs the search for inputs on survivors whose verdicts are known, without judging them again."""

from collections.abc import Sequence
from dataclasses import replace

from mutweb_contract.findings import Finding
from mutweb_engine.code.baseline import Baseline
from mutweb_engine.code.job import Job, Suite
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import mutants_of
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.sandbox.files import temporary_folder
from mutweb_engine.source import Source
from mutweb_engine.suggestions.suggester import suggest
from mutweb_worker import confinement


def search(request: RunRequest, findings: Sequence[Finding]) -> None:
    """As the request says, in the sandbox."""
    paths = sorted({finding.path or "" for finding in findings})
    sources = (Source(path, (request.directory / path).read_bytes()) for path in paths)
    mutants = {mutant.id: mutant for source in sources for mutant in mutants_of(source)}
    with temporary_folder("mutweb-") as folder:
        lab = Lab(confinement.applied_to(replace(request, suggest=True)), Project.of(request), folder)
        try:
            lab.set_up()
            job = Job(Suite(lab, list(lab.pytest_args)))
            profile = Baseline(job, paths).measure()
            job.close()
            suggest(job.suite, profile, {mutants[finding.id]: finding for finding in findings})
        finally:
            lab.stop()
            lab.close(patiently=False)
