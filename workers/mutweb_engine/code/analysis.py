"""Makes the mutants, measures the suite, has the mutants judged, and writes the findings."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status
from mutweb_contract.messages import EXIT
from mutweb_contract.report import Note, Report
from mutweb_engine.code.baseline import Baseline
from mutweb_engine.code.bench import BATCH_SIZE, Bench
from mutweb_engine.code.coverage_features import CoverageFeatures
from mutweb_engine.code.job import Job, Suite
from mutweb_engine.code.setup_checks import run_canary
from mutweb_engine.code.trials import Verdict
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant, mutants_of
from mutweb_engine.project import Project
from mutweb_engine.request import Progress
from mutweb_engine.source import Source, Unreadable

_TESTS_SHOWN = 10


def applies(project: Project) -> bool:
    return bool(project.sources())


def run(lab: Lab) -> Report:
    sources = lab.project.sources()
    changed = {path: lab.project.changed_lines(path) for path in sources}
    sources = [path for path in sources if changed[path] != set()]
    if not sources:
        return Report()
    suite = Suite(lab, list(lab.pytest_args))
    jobs = [Job(suite) for _ in range(lab.jobs)]
    try:
        lab.progress = Progress("Running the tests without mutants")
        with ThreadPoolExecutor(1) as background:
            parsing = background.submit(_make_mutants, lab, {path: changed[path] for path in sources})
            profile = Baseline(jobs[0], sources).measure()
            mutants, unreadable = parsing.result()
        unreadable |= dict.fromkeys(profile.test_files.intersection(sources), "pytest collects tests from it")
        mutants = [mutant for mutant in mutants if mutant.path not in profile.test_files]
        imported = {m.path for m in mutants if profile.coverage.at_import(m.path, m.reach)}
        for job in jobs[1 : 1 + len(mutants) // BATCH_SIZE]:
            job.start(profile.roads[0])
            if imported:
                job.start(profile.import_roads(imported)[0])
        run_canary(jobs[0], profile, lab)
        bench = Bench(lab, jobs, profile)
        bench.judge(mutants)
        verification = bench.verify() if lab.request.verify else None
    finally:
        for job in jobs:
            job.close()
    notes = [
        Note("not-analysed", path, f"Not analysed: {why}.")
        for path, why in (unreadable | bench.unreadable).items()
    ]
    notes += [
        Note("test-left-out", test, f"Left out of every verdict: it {why}.")
        for test, why in (profile.excluded | dict(profile.tolerated)).items()
        if test != EXIT
    ]
    findings = [_finding(m, bench.verdicts[m], changed[m.path]) for m in mutants if m in bench.verdicts]
    measured = CoverageFeatures(lab, profile)
    for mutant, finding in zip((m for m in mutants if m in bench.verdicts), findings, strict=True):
        if finding.covered_by:
            finding.features = mutant.features | measured.of(mutant, finding.covered_by)
    return Report(findings, notes, verification)


def _make_mutants(lab: Lab, changed: Mapping[str, set[int] | None]) -> tuple[list[Mutant], dict[str, str]]:
    mutants, unreadable = [], {}
    for path, lines in changed.items():
        try:
            mutants += mutants_of(Source(path, (lab.snapshot / path).read_bytes()), lines)
        except Unreadable as error:
            unreadable[path] = str(error)
    return mutants, unreadable


def _finding(mutant: Mutant, verdict: Verdict, changed: set[int] | None) -> Finding:
    original, mutated = mutant.source.whole_lines(mutant.edit)
    blocks = [evidence.diff(original, mutated, mutant.lines[0])]
    if verdict.status is Status.SURVIVED:
        shown = verdict.covered_by[:_TESTS_SHOWN]
        blocks.append(evidence.tests("Tests that ran it", shown, len(verdict.covered_by)))
    return Finding(
        id=mutant.id,
        analysis="code",
        operator=mutant.operator,
        status=verdict.status,
        reason=verdict.reason,
        path=mutant.path,
        line=mutant.lines[0],
        end_line=mutant.lines[-1],
        comment_line=next(line for line in mutant.lines if changed is None or line in changed),
        original=original,
        mutated=mutated,
        covered_by=list(verdict.covered_by),
        killed_by=[verdict.killer] if verdict.killer else [],
        evidence=blocks,
        gap=mutant.id,
        context=mutant.context,
    )
