"""Gives a shard its files, its environment and its sandbox, and runs the engine in them."""

import os
import sys
from dataclasses import replace

from mutweb.runs.models import Job, Queue, Run, State
from mutweb_contract.findings import Status
from mutweb_contract.report import Note, Report
from mutweb_engine import pipeline
from mutweb_engine.checkout import Checkout, NoGitLfs
from mutweb_engine.environments import build
from mutweb_engine.environments.builder import Builder
from mutweb_engine.environments.cache import Cache
from mutweb_engine.errors import CouldNotMeasure, MutwebError
from mutweb_engine.git import GitFailed
from mutweb_engine.interpreter import find_interpreter
from mutweb_engine.project import Project
from mutweb_engine.request import OnProgress, RunRequest
from mutweb_worker import confinement, devices
from mutweb_worker.environment import for_tested_code


def execute(job: Job, checkout: Checkout, request: RunRequest, on_progress: OnProgress) -> Report:
    run, limits = job.run, confinement.policy().limits
    with Cache(confinement.cache_dir(), str(run.project_id), limits.cache_mb, on_progress) as cache:
        unfetched = _fetch_large_files(checkout, cache)
        if not unfetched:
            return _analyse(job, run.head_commit, request, cache, on_progress)
        # Often they are only pictures for the docs. If anything is amiss, though, they may be why.
        try:
            report = _analyse(job, f"{run.head_commit} without LFS", request, cache, on_progress)
        except MutwebError as error:
            unfetched.cause += f" Without the large files: {error.cause}"
            raise unfetched from None
        if any(note.kind == "test-left-out" for note in report.notes) or any(
            finding.status is Status.ERROR for finding in report.findings
        ):
            raise unfetched
        report.notes.append(
            Note("environment", "Git LFS", f"{unfetched.cause} The tests ran without its files.")
        )
        return report


def _fetch_large_files(checkout: Checkout, cache: Cache) -> CouldNotMeasure | None:
    if checkout.has_large_files():
        with cache.store("lfs") as storage:
            try:
                checkout.fetch_large_files(storage)
            except (GitFailed, NoGitLfs) as error:
                return error
    return None


def _analyse(job: Job, revision: str, request: RunRequest, cache: Cache, on_progress: OnProgress) -> Report:
    run = job.run
    project = Project.of(request)
    sandbox = None if confinement.obstacle() else confinement.policy()
    if sandbox is None:
        Run.objects.filter(pk=run.pk).update(unsandboxed=True)
    builder = Builder(sandbox, for_tested_code(os.environ), os.environ, on_progress)
    for_tests = builder.sandbox_for_tests(project.settings.network, gpu=job.queue == Queue.GPU)
    request = replace(request, sandbox=for_tests)
    token = os.environ.get("HF_TOKEN", "") if run.project.trusted else ""
    plan = build.Build(project, revision, builder, cache, confinement.is_shared, token)

    def run_in(environment: build.Environment) -> Report:
        ready, gpus = environment.applied_to(request), devices.visible() if job.queue == Queue.GPU else []
        with devices.claimed(gpus, confinement.cache_dir().with_name("gpu-locks"), on_progress) as variables:
            report = pipeline.run(
                replace(ready, environment={**(ready.environment or {}), **variables}), on_progress
            )
        report.notes += environment.notes
        return report

    if run.project.python:
        return run_in(plan.around(find_interpreter(run.project.python, request.directory)))
    built = True
    try:
        built = not run.project.trusted or build.is_called_for(project)
        return run_in(plan.from_scratch() if built else plan.around(sys.executable))
    except MutwebError as error:
        if not (built and _may_fall_back(run, project)):
            raise
        try:
            report = run_in(plan.around(sys.executable))
        except MutwebError:
            raise error from None
        message = f"{error.cause} So the tests ran in the worker's own Python, not in a built one."
        report.notes.append(Note("environment", "Environment", message))
        return report


def _may_fall_back(run: Run, project: Project) -> bool:
    """A project that has run unsandboxed in the worker's interpreter may lean on what that has installed."""
    earlier = run.project.runs.filter(state=State.DONE, unsandboxed=True)
    return run.project.trusted and not project.settings.install_command and earlier.exists()
