"""The two kinds of job. Each clones for itself, so workers need no shared disk."""

import os
import sys
from dataclasses import asdict

from mutweb import limits
from mutweb.review import steering
from mutweb.runs import files, findings
from mutweb.runs.leases import Lease
from mutweb.runs.models import Job, Queue, Run, RunFile, StoredFinding
from mutweb.runs.nudges import nudge
from mutweb.runs.storable import storable_json, storable_text
from mutweb_contract.findings import GAPS, UNDETECTED
from mutweb_engine import pipeline
from mutweb_engine.analyses import ON_GPU
from mutweb_engine.checkout import Checkout
from mutweb_engine.project import Project
from mutweb_engine.request import OnProgress, RunRequest
from mutweb_worker.environment import for_tested_code


def prepare(lease: Lease, checkout: Checkout) -> None:
    """Pin the commits and the weights, store the diff, and queue a shard for each analysis that applies."""
    run = lease.job.run
    run.head_commit = checkout.resolve(run.head)
    if run.base:
        run.base_commit = checkout.merge_base(checkout.resolve(run.base), run.head_commit)
    run.title = run.title or storable_text(checkout.subject(run.head_commit))[: limits.TITLE_CHARACTERS]
    changed = files.changed_files(run, checkout) if run.base else []
    checkout.switch_to(run.head_commit)
    request = _request(run, checkout)
    analyses, settings = pipeline.applicable_analyses(request), Project.of(request).settings

    with lease.finishing() as locked:
        for field in ("head_commit", "base_commit", "title"):
            setattr(locked, field, getattr(run, field))
        steering.pin(locked, settings)
        locked.save()
        RunFile.objects.bulk_create(changed, batch_size=100, ignore_conflicts=True)
        for analysis in analyses:
            queue = Queue.GPU if analysis in ON_GPU else Queue.CPU
            nudge(Job.objects.create(run=run, analysis=analysis, queue=queue))


def analyse(lease: Lease, checkout: Checkout, on_progress: OnProgress) -> None:
    job, run = lease.job, lease.job.run
    checkout.switch_to(run.head_commit)
    report = pipeline.run(steering.steered(_request(run, checkout, job.analysis), run), on_progress)

    rows = findings.to_rows(run, report.findings)
    gap_paths = {each.path for each in report.findings if each.path and each.status in GAPS | UNDETECTED}
    sources = [] if run.base else files.source_files(run, checkout, sorted(gap_paths))
    with lease.finishing():
        StoredFinding.objects.bulk_create(rows, batch_size=500)
        RunFile.objects.bulk_create(sources, batch_size=100, ignore_conflicts=True)
        Job.objects.filter(pk=job.pk).update(notes=storable_json([asdict(note) for note in report.notes]))


def _request(run: Run, checkout: Checkout, *analyses: str) -> RunRequest:
    return RunRequest(
        directory=checkout.directory,
        base=run.base_commit or None,
        python=run.project.python or sys.executable,
        analyses=analyses,
        matrix=run.matrix,
        environment=for_tested_code(os.environ),
    )
