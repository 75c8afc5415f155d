"""The two kinds of job. Each clones for itself, so workers need no shared disk."""

import os
from contextlib import suppress
from dataclasses import asdict, replace

from django.db import InterfaceError, OperationalError

from mutweb import limits
from mutweb.forges import merges
from mutweb.review import steering
from mutweb.runs import batches, files, findings, model_results, screenings
from mutweb.runs.leases import Lease
from mutweb.runs.models import Job, Queue, Run, RunFile, StoredFinding, Trigger
from mutweb.runs.nudges import nudge
from mutweb.runs.storable import storable_json, storable_text
from mutweb.scores import codeowners
from mutweb_contract.findings import GAPS, UNDETECTED
from mutweb_contract.report import Note
from mutweb_engine import pipeline
from mutweb_engine.analyses import ON_GPU
from mutweb_engine.checkout import Checkout
from mutweb_engine.project import Project
from mutweb_engine.request import OnProgress, Progress, RunRequest
from mutweb_worker import confinement, disk, sharing
from mutweb_worker.environment import for_tested_code
from mutweb_worker.execution import execute
from mutweb_worker.governing import settings_of
from mutweb_worker.stored_verdicts import StoredVerdicts, may_reuse

_LINKS_NOTED = 10


def prepare(lease: Lease, checkout: Checkout) -> None:
    """Pin the commits and the weights, store the diff, and queue a shard for each analysis that applies."""
    run = lease.job.run
    run.head_commit = checkout.resolve(run.head)
    if run.base:
        run.base_commit = checkout.merge_base(checkout.resolve(run.base), run.head_commit)
    details = checkout.details(run.head_commit)
    run.committed_at = details.time
    if not run.base:
        merges.attribute(run, details)
        if branch := run.project.default_branch:
            run.unmerged = checkout.is_unmerged(run.head_commit, branch)
    run.title = run.title or storable_text(checkout.subject(run.head_commit))[: limits.TITLE_CHARACTERS]
    changed = files.changed_files(run, checkout) if run.base else codeowners.files_to_keep(run, checkout)
    request, notes = _check_out(run, checkout)
    analyses, project = pipeline.applicable_analyses(request), Project.of(request)
    added = sum(each.added for each in changed if each.path.endswith(".py"))
    on_gpu = ON_GPU | {"code"} if project.settings.gpu else ON_GPU
    queues = {analysis: Queue.GPU if analysis in on_gpu else Queue.CPU for analysis in analyses}
    parts = {"code": sharing.first_parts(project, lease.job, added, queues.get("code", Queue.CPU))}
    disk.require_room()

    with lease.finishing() as locked:
        for field in ("head_commit", "base_commit", "title", "committed_at", "pull_number", "unmerged"):
            setattr(locked, field, getattr(run, field))
        steering.pin(locked, project.settings)
        locked.save()
        RunFile.objects.bulk_create(changed, batch_size=100, ignore_conflicts=True)
        _keep_notes(lease.job, notes)
        for analysis, queue in queues.items():
            for part in range(count := parts.get(analysis, 1)):
                nudge(Job.objects.create(run=run, analysis=analysis, queue=queue, part=part, parts=count))


def analyse(lease: Lease, checkout: Checkout, on_progress: OnProgress) -> None:
    job, run = lease.job, lease.job.run
    request, _ = _check_out(run, checkout, job.analysis)
    verdicts = StoredVerdicts(run) if job.analysis == "code" and may_reuse(run) else None
    request = steering.steered(request, run, job)
    pace = sharing.Pace(job, request.budget_seconds)
    request = replace(request, verdicts=verdicts, share=pace.share)

    def watch(progress: Progress) -> None:
        on_progress(progress)
        with suppress(OperationalError, InterfaceError):  # The lease decides how long that may last.
            pace.look(progress)

    report = execute(job, checkout, request, watch)

    rows = findings.to_rows(run, report.findings)
    gap_paths = {each.path for each in report.findings if each.path and each.status in GAPS | UNDETECTED}
    # Where there is not room for all, the files with gaps get it.
    paths = sorted(
        {each.path for each in report.findings if each.path}, key=lambda path: (path not in gap_paths, path)
    )
    stored = set(run.files.values_list("path", flat=True))
    sources = [] if run.base else files.source_files(run, checkout, (p for p in paths if p not in stored))
    disk.require_room()
    with lease.finishing():
        StoredFinding.objects.bulk_create(rows, batch_size=500)
        RunFile.objects.bulk_create(sources, batch_size=100, ignore_conflicts=True)
        _keep_notes(job, report.notes)
        model_results.store(run, report.models)
        batches.keep_profiles(run, report.profiles)
        if report.screening:
            screenings.store(run, report.screening)
        if verdicts:
            verdicts.write()
        if report.is_partial:
            pace.queue_the_rest(report.seconds_left)


def _keep_notes(job: Job, notes: list[Note]) -> None:
    Job.objects.filter(pk=job.pk).update(notes=storable_json([asdict(note) for note in notes]))


def _check_out(run: Run, checkout: Checkout, *analyses: str) -> tuple[RunRequest, list[Note]]:
    checkout.switch_to(run.head_commit)
    settings, notes = settings_of(run, checkout)
    if not confinement.obstacle():
        left_out = checkout.remove_outward_links(confinement.is_shared)[:_LINKS_NOTED]
        notes += [Note("link", path, "Left out: this link leads out of the repository.") for path in left_out]
    request = RunRequest(
        directory=checkout.directory,
        base=run.base_commit or None,
        analyses=analyses,
        matrix=run.matrix,
        suggest=bool(run.base),
        suggest_all=False,
        environment=for_tested_code(os.environ),
        settings=settings,
        screening=screenings.request_of(run) if run.trigger == Trigger.SCREENING else None,
    )
    return request, notes
