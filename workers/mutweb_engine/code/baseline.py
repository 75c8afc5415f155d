"""Runs the suite without mutants, to learn which tests can be trusted and what each one does."""

from collections.abc import Sequence
from typing import get_args

from mutweb_contract.messages import COLLECTION, EXIT, Road, Step, Trial, TrialResult
from mutweb_engine.code import setup_checks
from mutweb_engine.code.job import Job, Suite
from mutweb_engine.code.profile import Coverage, Profile, regions
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.runner import RunnerLost

_MAX_ROUNDS = 12
# A quick suite is repeated, which costs little and shows up flaky tests.
_REPEAT_WITHIN_SECONDS = 0.1
_QUICK_SUITE_SECONDS = 2
_MAX_REPEATS = 15
_TIEBREAKS = 2
_EXIT_SECONDS = 10

RED = "fails without any mutant"
FLAKY = "is flaky: it passes and fails without any mutant"


class Baseline:
    def __init__(self, suite: Suite, job: Job, sources: Sequence[str]) -> None:
        self._suite = suite
        self._job = job
        self._sources = list(sources)
        self._excluded: dict[str, str] = {}
        self._direct = True

    def measure(self) -> Profile:
        traced = self._first_run()
        assert traced.survey
        self._suite.warm_up = traced.survey.warm_up
        roads: list[Road] = list(get_args(Road))
        # The canary will need this one, and it can start while the plain runs go on.
        self._job.start(next(road for road in roads[1:] if not traced.survey.loaded_before.get(road)))
        for _ in range(_MAX_ROUNDS):
            plain = self._plain_runs(roads[0])
            if plain is None:
                self._job.close(roads.pop(0))
                continue
            if self._merge_unstable_cases(traced, plain[0]):
                traced = self._run("fresh", traced=True)
                continue
            if self._direct and any(_failures(run).keys() != _failures(traced).keys() for run in plain):
                # Only the first plain run went through pytest's hooks, and skipping them may be the cause.
                self._direct = False
                traced = self._run("fresh", traced=True)
                continue
            before = len(self._excluded)
            only_traced, only_plain = self._sort_out([traced], plain, roads[0])
            if len(self._excluded) > before:
                traced = self._run("fresh", traced=True)
            elif only_plain:
                self._job.close(roads.pop(0))
            else:
                return self._profile(traced, plain, only_traced, roads)
        raise CouldNotMeasure(
            "The suite gives different results on every run, even with its failing tests left out.",
            "Mend or deselect these: " + ", ".join(list(self._excluded)[:10]),
        )

    def _first_run(self) -> TrialResult:
        """The traced run, repeated after each repair that lets it find the tests or the copy."""
        while True:
            self._job.start("fresh")
            self._job.start("swap")
            traced = self._run("fresh", traced=True)
            if not setup_checks.repair(self._suite, traced, self._sources):
                return traced
            self._job.close()

    def _merge_unstable_cases(self, one: TrialResult, other: TrialResult) -> bool:
        """Ids made from an address, the time or a set's order name nothing in the next process."""
        assert one.survey and other.survey
        differing = set(one.survey.tests) ^ set(other.survey.tests)
        functions = {test.partition("[")[0] for test in differing if "[" in test}.difference(
            self._suite.merged
        )
        if functions:
            self._suite.merged += sorted(functions)
            self._job.close()
        return bool(functions)

    def _plain_runs(self, road: Road) -> list[TrialResult] | None:
        """None when this road cannot run the suite."""
        try:
            if road != "fresh" and self._job.ready(road).unforkable:
                return None
            runs = [self._run(road, through_hooks=True)]
        except (RunnerLost, CouldNotMeasure):
            if road == "fresh":
                raise
            return None
        if road != "fresh" and _seconds(runs[0]) < _QUICK_SUITE_SECONDS:
            runs.append(self._run(road))
            repeats = min(int(_REPEAT_WITHIN_SECONDS / max(_seconds(runs[-1]), 0.001)), _MAX_REPEATS)
            runs += [self._run(road) for _ in range(repeats)]
        return runs

    def _sort_out(
        self, traced: list[TrialResult], plain: list[TrialResult], road: Road
    ) -> tuple[set[str], set[str]]:
        """Excludes red and flaky tests. Gives those that only tracing breaks, and only the road."""
        if _failures(traced[0]).keys() != _failures(plain[0]).keys():
            traced += [self._run("fresh", traced=True) for _ in range(_TIEBREAKS)]
            plain += [self._run(road) for _ in range(_TIEBREAKS)]
        by_traced, by_plain = [_failures(run) for run in traced], [_failures(run) for run in plain]
        only_traced, only_plain = set(), set()
        for test, message in {
            test: text for failed in by_traced + by_plain for test, text in failed.items()
        }.items():
            outcomes = ({test in failed for failed in by_traced}, {test in failed for failed in by_plain})
            if outcomes == ({True}, {False}):
                only_traced.add(test)
            elif outcomes == ({False}, {True}) and road != "fresh":
                only_plain.add(test)
            else:
                why = RED if outcomes == ({True}, {True}) else FLAKY
                self._excluded[test] = f"{why} ({message.partition(chr(10))[0][:200]})"
        return only_traced, only_plain

    def _run(self, road: Road, traced: bool = False, through_hooks: bool = False) -> TrialResult:
        trial = Trial(
            tests=None,
            excluded=list(self._excluded),
            limits={EXIT: _EXIT_SECONDS},
            default_limit=self._suite.lab.project.settings.test_timeout,
            trace=self._sources if traced else None,
            watch=road != "fresh",
            direct=self._direct and not through_hooks,
            seeded=traced,
            survey=True,
        )
        try:
            result = self._job.run(road, trial)
        except RunnerLost as error:
            raise setup_checks.cannot_start(self._suite.lab, str(error), self._job.output(road)) from error
        setup_checks.require_collection(self._suite.lab, result, lambda: self._job.output(road))
        return result

    def _profile(
        self, traced: TrialResult, plain: list[TrialResult], blind: set[str], roads: list[Road]
    ) -> Profile:
        assert traced.survey
        by_id = {step.id: step for step in traced.steps}
        watched = {step.id: step for step in plain[-1].steps}
        tests = [test for test in traced.survey.tests if test not in self._excluded]
        # A test that the traced run never reached has no trace, and so counts as reaching everything.
        steps = [by_id.get(test, Step(test)) for test in [COLLECTION, *tests]]
        setup_checks.require_a_passing_test(
            [watched.get(step.id, step) for step in steps[1:]], self._excluded
        )
        seconds = {step.id: step.seconds for step in [*steps, *plain[-1].steps]}
        seconds[COLLECTION] = by_id[COLLECTION].seconds
        shared = {step.id: regions(step, watched.get(step.id)) for step in steps[1:]}
        self._suite.exclusive = frozenset(step.id for step in steps if step.trace and step.trace.outside)
        return Profile(
            tests=tests,
            coverage=Coverage(steps, blind),
            traced=by_id,
            seconds=seconds,
            reads={test: reads for test, (reads, _) in shared.items()},
            writes={test: writes for test, (_, writes) in shared.items()},
            roads=roads,
            loaded_before=traced.survey.loaded_before,
            direct=self._direct,
            deferrable=traced.survey.deferrable,
            python=tuple(self._job.ready("fresh").python),
            peak_memory=max(run.peak_memory for run in [traced, *plain]),
            test_files=frozenset(traced.survey.test_files),
            excluded=self._excluded,
        )


def _seconds(result: TrialResult) -> float:
    return sum(step.seconds for step in result.steps)


def _failures(result: TrialResult) -> dict[str, str]:
    failures = {step.id: step.message for step in result.steps if step.outcome == "failed"}
    if result.unfinished:
        ended = result.stopped_by == "exit"
        failures[result.unfinished] = "it ends the interpreter" if ended else "it does not finish"
    return failures
