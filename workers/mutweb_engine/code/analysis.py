"""Makes the mutants, measures the suite, has the mutants judged, and writes the findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from mutweb_contract import sampling
from mutweb_contract.findings import Status
from mutweb_contract.report import Note, Report
from mutweb_engine.catalog import RULES
from mutweb_engine.code.baseline import Baseline
from mutweb_engine.code.bench import BATCH_SIZE, Bench
from mutweb_engine.code.findings import Findings, rank_down_inert_expressions
from mutweb_engine.code.forecast import Forecast
from mutweb_engine.code.job import Job, Suite
from mutweb_engine.code.matrix import mark_redundant
from mutweb_engine.code.reuse.recall import Recall
from mutweb_engine.code.reuse.repeat import Repeat
from mutweb_engine.code.setup_checks import run_canary
from mutweb_engine.errors import UsageError
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant, mutants_of
from mutweb_engine.project import Project
from mutweb_engine.request import Progress
from mutweb_engine.settings import Settings
from mutweb_engine.share import units_of
from mutweb_engine.source import Source, Unreadable

MAX_MUTANTS = 200_000
#: Each finding holds its whole line, so a table on one line would cost the square of its length.
MAX_MUTANTS_ON_A_LINE = 1_000


def applies(project: Project) -> bool:
    return bool(project.sources())


def run(lab: Lab) -> Report:
    _check_rule_names(lab.project.settings)
    sources = lab.project.sources()
    changed = {path: lab.project.changed_lines(path) for path in sources}
    changed = {path: lines for path, lines in changed.items() if lines != set()}
    sources = list(changed)
    if not sources:
        return Report()
    suite = Suite(lab, list(lab.pytest_args))
    jobs = [Job(suite) for _ in range(lab.jobs)]
    repeat = Repeat(lab, changed)
    try:
        if repeated := repeat.report(jobs[0]):
            return repeated
        lab.progress = Progress("Running the tests without mutants")
        with ThreadPoolExecutor(1) as background:
            parsing = background.submit(_make_mutants, lab, changed)
            # A whole project is sure to need a second job, and a core is idle during the plain runs.
            profile = Baseline(jobs[0], sources, [] if lab.project.base else jobs[1:2]).measure()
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
        writer = Findings(lab, profile, changed)
        recall = Recall(jobs[0], profile, lab.request.verdicts) if lab.request.verdicts and mutants else None
        bench.verdicts |= recall.verdicts(mutants) if recall else {}
        forecast = Forecast(jobs[0], profile, writer)
        bench.judge(mutants, forecast.after_watching)
        verification = bench.verify() if lab.request.verify else None
        grounds = recall and recall.keep(
            bench.verdicts, overturned=verification.wrong if verification else ()
        )
    finally:
        for job in jobs:
            job.close()
    notes = [
        Note("not-analysed", path, f"Not analysed: {why}.")
        for path, why in (unreadable | bench.unreadable).items()
    ]
    notes += [
        Note("test-left-out", test, f"Left out of every verdict: it {why}.")
        for test, why in profile.left_out().items()
    ]
    notes += [_note_on_gpu(profile.gpu_skips, lab.project.settings)] if profile.gpu_skips else []
    notes += recall.notes(bench.verdicts.values()) if recall else []
    findings = {m: writer.of(m, bench.verdicts[m]) for m in mutants if m in bench.verdicts}
    seconds_left = lab.seconds_left()
    # Otherwise whoever gathers the shards does it.
    if lab.request.share.is_all and not bench.is_partial:
        rank_down_inert_expressions(findings.values())
    mark_redundant({m: finding for m, finding in findings.items() if bench.verdicts[m].row_is_whole})
    if lab.request.suggest:
        # It loads numpy, which a run without it should not wait for.
        from mutweb_engine.suggestions.suggester import suggest

        suggest(suite, profile, findings)
    left_out = [mutant for mutant, finding in findings.items() if finding.status is Status.SKIPPED]
    for mutant, chance in forecast.chances(left_out).items():
        findings[mutant].measures["survival_chance"] = chance
    for mutant in left_out if bench.sampled else ():
        findings[mutant].measures[sampling.LEFT_TO_CHANCE] = 1
    if left_out:
        notes.append(Note("budget", "Time budget", f"It ran out, so {len(left_out):,} mutants were not run."))
    report = Report(
        list(findings.values()), notes, verification, is_partial=bench.is_partial, seconds_left=seconds_left
    )
    if grounds:
        repeat.keep(report, *grounds)
    return report


def _note_on_gpu(skipped: Sequence[str], settings: Settings) -> Note:
    others = f", like {len(skipped) - 1:,} more," if skipped[1:] else ""
    remedy = (
        "" if settings.gpu else " With `gpu = true` in [tool.mutweb], a server runs the tests on its GPUs."
    )
    return Note(
        "gpu",
        skipped[0],
        f"It is skipped{others} for a reason that names a GPU. "
        f"A mutant that only a skipped test would kill counts as a gap.{remedy}",
    )


def _check_rule_names(settings: Settings) -> None:
    for name in settings.rules_off:
        if name not in RULES:
            raise UsageError(
                f"`rules_off` in [tool.mutweb] names {name!r}, which is no rule.",
                f"Choose from {', '.join(RULES)}.",
            )


def _make_mutants(lab: Lab, changed: Mapping[str, set[int] | None]) -> tuple[list[Mutant], dict[str, str]]:
    mutants, unreadable = [], {}
    for path, lines in changed.items():
        try:
            made = mutants_of(Source(path, (lab.snapshot / path).read_bytes()), lines, lab.project.settings)
        except Unreadable as error:
            unreadable[path] = str(error)
            continue
        counts = Counter(mutant.lines[0] for mutant in made)
        crowded = {line for line, count in counts.items() if count > MAX_MUTANTS_ON_A_LINE}
        for line in sorted(crowded):
            unreadable[f"{path}:{line}"] = f"the line has more than {MAX_MUTANTS_ON_A_LINE:,} mutants"
        mutants += [mutant for mutant in made if mutant.lines[0] not in crowded]
        if len(mutants) > MAX_MUTANTS:
            raise UsageError(
                f"There are more than {MAX_MUTANTS:,} mutants, which is the limit of one run.",
                "Narrow `paths` in [tool.mutweb], or run on a change.",
            )
    # A kill matrix compares the mutants of a function.
    units, share = units_of(mutants, whole_functions=lab.request.matrix), lab.request.share
    return [each for each, unit in units.items() if share.holds(unit, each.id)], unreadable
