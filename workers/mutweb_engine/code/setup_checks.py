"""Makes sure that the suite runs and that it runs the copy, or says what stands in the way."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from mutweb_contract.messages import Step, Trial, TrialResult
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.lab import Lab
from mutweb_engine.sandbox import files

_SAME_MODULE_SIMILARITY = 0.5
_COMPARED_BYTES = 2_000_000


def lacks_django(output: str) -> bool:
    return "ImproperlyConfigured" in output or "AppRegistryNotReady" in output


def cannot_start(lab: Lab, why: str, output: str) -> CouldNotMeasure:
    if re.search(r"No module named '?pytest\b(?!_)", output):
        return CouldNotMeasure(
            f"pytest is not installed in {lab.python}.",
            f"Run `{lab.python} -m pip install pytest` (it runs unittest suites too), "
            "or name the project's interpreter with --python.",
        )
    next_step = (
        f"Make `{lab.python} -m pytest` work in the project's folder, "
        "or name the project's interpreter (Python 3.9 or later) with --python."
    )
    if "MUTWEB_MAX_" in why:
        next_step = "Have the tests use less, or ask an administrator to raise that limit."
    elif lab.request.built_environment:
        next_step = (
            "Declare what the tests need among the project's dependencies, or see `extras`, `groups` and "
            "`install_command` in docs/settings.md. `mutweb doctor --build` tries the same on your machine."
        )
    elif lacks_django(output):
        next_step = f"Install pytest-django in {lab.python}, and set DJANGO_SETTINGS_MODULE."
    elif re.search(r"\bgit\b", output):
        next_step += " Tests run in a copy without .git, so they must import without it."
    return CouldNotMeasure(f"The test suite cannot run: {why}.", next_step, output)


def require_collection(lab: Lab, result: TrialResult, output: Callable[[], str]) -> None:
    if result.steps and result.steps[0].outcome == "failed":
        raise cannot_start(lab, "pytest cannot import a test module", result.steps[0].message)
    if not result.steps or not result.survey:
        hangs = result.stopped_by == "time"
        why = "collection does not finish" if hangs else "pytest stopped before it reached any test"
        raise cannot_start(lab, why, output())


def require_a_passing_test(steps: Sequence[Step], excluded: Mapping[str, str]) -> None:
    if not any(step.outcome == "passed" for step in steps):
        raise CouldNotMeasure(
            "No test passes without a mutant: each one fails or is skipped.",
            "Make the suite pass first.",
            "\n".join(f"{test} {why}" for test, why in list(excluded.items())[:10]),
        )


def put_copy_first(lab: Lab, traced: TrialResult, sources: Sequence[str]) -> bool:
    """If the tests imported an installed version, puts the copy ahead of it. True when it did."""
    traces = [step.trace for step in traced.steps if step.trace]
    ran = {path for trace in traces for path in trace.lines}
    for stray in sorted({Path(stray) for trace in traces for stray in trace.strays}):
        for source in sources:
            if stray == lab.origin / source:
                raise _loads_another_copy(source, stray)
            if source not in ran and (root := _import_root(lab, source, stray)):
                if root in lab.import_roots:
                    raise _loads_another_copy(source, stray)
                lab.import_roots.insert(0, root)
                return True
    return False


def _import_root(lab: Lab, source: str, stray: Path) -> Path | None:
    """The folder of the copy that provides `source` under the name that an installed version of it has."""
    module = str(stray).rpartition("-packages/")[2]
    if not f"/{source}".endswith(f"/{module}") or not stray.is_absolute() or ".." in stray.parts:
        return None
    # The runner names this file, and may not have the engine read one that it cannot see itself.
    if lab.request.sandbox and not lab.request.sandbox.shows(stray):
        return None
    root = Path(source.removesuffix(module))
    if root.parts and (lab.snapshot / root / "__init__.py").exists():
        return None
    installed = files.read(Path("/"), str(stray)[1:], _COMPARED_BYTES).split()
    ours = (lab.snapshot / source).read_bytes().split()
    return root if SequenceMatcher(None, installed, ours).quick_ratio() >= _SAME_MODULE_SIMILARITY else None


def _loads_another_copy(source: str, stray: Path) -> CouldNotMeasure:
    return CouldNotMeasure(
        f"The tests load {stray} and not mutweb's copy of {source}, so they would see no mutant.",
        "Have the tests import it by name, or by a path relative to their own file.",
    )


def run_canary(job: Job, profile: Profile, lab: Lab) -> None:
    """Replaces every file that ran with one that leaves a mark and ends the process. The mark must appear."""
    ran = {path for step in profile.traced.values() if step.trace for path in step.trace.lines}
    ran = {path for path in ran if files.is_plain(lab.snapshot, path)}
    if not ran:
        return
    timeout = lab.project.settings.test_timeout
    trial = Trial(None, list(profile.excluded), {}, timeout, tolerated=list(profile.tolerated))
    canary = f"open({str(lab.marks / 'canary')!a}, 'w').close(); __import__('os')._exit(1)\n".encode()
    job.run(job.first_usable(profile.import_roads(ran)), trial, dict.fromkeys(ran, canary))
    if not files.is_plain(lab.marks, "canary"):
        raise CouldNotMeasure(
            f"The tests did not load {min(ran)} once it was broken on purpose, so they see no mutant.",
            "Turn off whatever caches or rebuilds the project's code for its tests.",
        )
