"""Gives a shard its files, its environment and its sandbox, and runs the engine in them."""

import os
import sys
from dataclasses import replace

from mutweb.runs.models import Job, Queue, Run, State
from mutweb_contract.report import Note, Report
from mutweb_engine import pipeline
from mutweb_engine.checkout import Checkout
from mutweb_engine.environments import build
from mutweb_engine.environments.builder import Builder
from mutweb_engine.environments.cache import Cache
from mutweb_engine.errors import MutwebError
from mutweb_engine.interpreter import find_interpreter
from mutweb_engine.project import Project
from mutweb_engine.request import OnProgress, RunRequest
from mutweb_worker import confinement
from mutweb_worker.environment import for_tested_code


def execute(job: Job, checkout: Checkout, request: RunRequest, on_progress: OnProgress) -> Report:
    run, policy = job.run, confinement.policy()
    with Cache(confinement.cache_dir(), str(run.project_id), policy.limits.cache_mb, on_progress) as cache:
        if checkout.has_large_files():
            with cache.store("lfs") as storage:
                checkout.fetch_large_files(storage)
        project = Project.of(request)
        sandbox = None if confinement.obstacle() else policy
        if sandbox is None:
            Run.objects.filter(pk=run.pk).update(unsandboxed=True)
        builder = Builder(sandbox, for_tested_code(os.environ), os.environ, on_progress)
        for_tests = builder.sandbox_for_tests(project.settings.network, gpu=job.queue == Queue.GPU)
        request = replace(request, sandbox=for_tests)
        token = os.environ.get("HF_TOKEN", "") if run.project.trusted else ""
        plan = build.Build(project, run.head_commit, builder, cache, confinement.is_shared, token)

        def run_in(environment: build.Environment) -> Report:
            report = pipeline.run(environment.applied_to(request), on_progress)
            report.notes += environment.notes
            return report

        if run.project.python:
            return run_in(plan.around(find_interpreter(run.project.python, checkout.directory)))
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
