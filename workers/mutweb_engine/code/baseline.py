"""Runs the suite without mutants, to learn which tests can be trusted and what each one does."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from mutweb_contract.messages import COLLECTION, HEAVY_MODULES, Road, Step, TrialResult, function_of
from mutweb_engine.code import setup_checks
from mutweb_engine.code.clean_run import clean_run, failures
from mutweb_engine.code.first_run import first_run
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import FLAKY, RED, Coverage, Profile, regions
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.runner import RunnerLost

_MAX_ROUNDS = 12
# A quick suite is repeated, which costs little and shows up flaky tests.
_REPEAT_WITHIN_SECONDS = 0.1
_QUICK_SUITE_SECONDS = 2
_MAX_REPEATS = 15
_RUNS_TO_SETTLE_A_DOUBT = 3
_READS_ITS_OWN_SIZE = re.compile(rb"ru_maxrss|memory_(full_)?info\(|VmRSS|VmHWM|/statm")

#: Runs that were made in one way, and how to make another.
_Series = tuple[list[TrialResult], Callable[[], TrialResult]]


class Baseline:
    def __init__(self, job: Job, sources: Sequence[str], waiting: Sequence[Job] = ()) -> None:
        """The `waiting` jobs are started as soon as it is known how."""
        self._waiting = waiting
        self._suite = job.suite
        self._job = job
        self._sources = sources
        self._excluded: dict[str, str] = {}
        self._tolerated: dict[str, str] = {}
        #: Excluded tests that could be run after all: they fail, but they do finish.
        self._finishing: set[str] = set()
        self._direct = True

    def measure(self) -> Profile:
        traced = first_run(self._job, self._sources)
        assert traced.survey
        self._suite.warm_up = traced.survey.warm_up
        self._suite.late_conftests = traced.survey.conftests_can_wait
        self._suite.gauges = self._gauges(traced.survey.tests)
        roads: list[Road] = list(get_args(Road))
        if self._suite.one_session_at_a_time:
            # On the others, a paused runner holds on to whatever conftest.py took.
            roads = ["reconfigure", "fresh"]
        elif (made := traced.survey.database) and not (made.side_effects or made.blind or made.unknown):
            self._suite.database_first = True
            self._job.close("swap")
            self._job.start("swap")
        # The canary will need one of these, and it can start while the plain runs go on.
        unloaded = (road for road in roads if road != "swap" and not traced.survey.loaded_before.get(road))
        self._job.start(next(unloaded))
        if not any(step.trace and step.trace.outside for step in traced.steps):
            for job in self._waiting:
                job.start(roads[0])
        for _ in range(_MAX_ROUNDS):
            plain = self._plain_runs(roads[0])
            is_upset = plain and not failures(plain[0][0][0]).keys() <= failures(traced).keys()
            if plain is None or (is_upset and self._suite.database_first):
                self._step_back(roads)
                continue
            if not self._merge_unstable_cases(traced, plain[0][0][0]):
                disputed = self._sort_out([([traced], self._traced_run), *plain])
                if disputed is not None and not (disputed and self._direct):
                    latest = plain[-1][0][-1]
                    if disputed.isdisjoint(failures(latest)):
                        # What only tracing breaks still counts, but its lines are unknown.
                        return self._profile(traced, latest, disputed, roads)
                    self._give_up_road(roads, disputed)
                elif disputed:
                    self._direct = False
            traced = self._traced_run()
        raise CouldNotMeasure(
            "The suite gives different results on every run, even with its failing tests left out.",
            "Mend or deselect these: " + ", ".join(list(self._excluded)[:10]),
        )

    def _gauges(self, tests: Sequence[str]) -> frozenset[str]:
        modules = {test.partition("::")[0] for test in tests}
        gauging = {module for module in modules if _READS_ITS_OWN_SIZE.search(self._suite.read(module))}
        gauges = {test for test in tests if test.partition("::")[0] in gauging}
        return frozenset([*gauges, *map(function_of, gauges)])

    def _give_up_road(self, roads: list[Road], disputed: set[str]) -> None:
        if roads[0] == "fresh":
            self._excluded |= dict.fromkeys(disputed, FLAKY)
        else:
            self._step_back(roads)

    def _step_back(self, roads: list[Road]) -> None:
        left = "swap" if self._suite.database_first else roads.pop(0)
        self._suite.database_first = False
        for job in [self._job, *self._waiting]:
            job.close(left)

    def _merge_unstable_cases(self, one: TrialResult, other: TrialResult) -> bool:
        """Ids made from an address, the time or a set's order name nothing in the next process."""
        assert one.survey and other.survey
        differing = set(one.survey.tests) ^ set(other.survey.tests)
        functions = {function_of(test) for test in differing if "[" in test} - set(self._suite.merged)
        if functions:
            self._suite.merged += sorted(functions)
            for job in [self._job, *self._waiting]:
                job.close(wait=True)
        return bool(functions)

    def _plain_runs(self, road: Road) -> list[_Series] | None:
        """Through pytest's hooks and, for a quick suite, without them. None when the road cannot run it."""
        through_hooks = partial(self._run, road, direct=False)
        try:
            if road != "fresh" and self._job.ready(road).unforkable:
                return None
            first = through_hooks()
        except (RunnerLost, CouldNotMeasure):
            if road == "fresh":
                raise
            return None
        series: list[_Series] = [([first], through_hooks)]
        if road != "fresh" and _seconds(first) < _QUICK_SUITE_SECONDS:
            quickly = partial(self._run, road, direct=self._direct)
            runs = [quickly()]
            repeats = min(int(_REPEAT_WITHIN_SECONDS / max(_seconds(runs[0]), 0.001)), _MAX_REPEATS)
            series.append((runs + [quickly() for _ in range(repeats)], quickly))
        return series

    def _sort_out(self, series: list[_Series]) -> set[str] | None:
        """Gives the tests whose result depends on the way of running; None after setting any test aside."""
        if len({frozenset(failures(run)) for runs, _ in series for run in runs}) > 1:
            for runs, again in series:
                runs += [again() for _ in range(_RUNS_TO_SETTLE_A_DOUBT - len(runs))]
        failed = [[failures(run) for run in runs] for runs, _ in series]
        messages = {test: message for runs in failed for run in runs for test, message in run.items()}
        unreliable = {}
        for test, message in messages.items():
            outcomes = [{test in run for run in runs} for runs in failed]
            first_line = message.partition("\n")[0][:200]
            if {True, False} in outcomes:
                unreliable[test] = f"{FLAKY} ({first_line})"
            elif {False} not in outcomes:
                unreliable[test] = f"{RED} ({first_line})"
        if not unreliable:
            return set(messages)
        if self._finishing and any(why.startswith(RED) for why in unreliable.values()):
            # These passed while the failing ones still ran, so those must run, though to no account.
            self._tolerated |= {test: self._excluded.pop(test) for test in self._finishing}
            self._finishing = set()
        else:
            self._excluded |= unreliable
            self._finishing |= unreliable.keys() - {run.unfinished for runs, _ in series for run in runs}
        return None

    def _traced_run(self) -> TrialResult:
        return self._run("fresh", direct=self._direct, trace=self._sources)

    def _run(self, road: Road, direct: bool, trace: Sequence[str] | None = None) -> TrialResult:
        excluded, tolerated = list(self._excluded), list(self._tolerated)
        return clean_run(self._job, road, direct=direct, trace=trace, excluded=excluded, tolerated=tolerated)

    def _profile(
        self, traced: TrialResult, plain: TrialResult, blind: set[str], roads: list[Road]
    ) -> Profile:
        assert traced.survey
        made_first = [Step(COLLECTION, trace=traced.survey.database)] if self._suite.database_first else []
        by_id = {step.id: step for step in traced.steps}
        watched = {step.id: step for step in plain.steps}
        tests = [test for test in traced.survey.tests if test not in self._excluded]
        # A test that the traced run never reached has no trace, and so counts as reaching everything.
        steps = [by_id.get(test, Step(test)) for test in [COLLECTION, *tests]]
        setup_checks.require_a_passing_test(
            [watched.get(step.id, step) for step in steps[1:]], self._excluded
        )
        seconds = {step.id: step.seconds for step in [*steps, *plain.steps]}
        seconds[COLLECTION] = by_id[COLLECTION].seconds
        saved = max(step.seconds - seconds[step.id] for step in steps)
        shared = {step.id: regions(step, watched.get(step.id)) for step in steps[1:]}
        self._suite.exclusive = frozenset(step.id for step in steps if step.trace and step.trace.outside)
        return Profile(
            tests=tests,
            coverage=Coverage(steps, blind),
            before_fork=Coverage(made_first),
            traced=by_id,
            seconds=seconds,
            head_start=dict.fromkeys(self._later_starters(roads, steps), saved),
            reads={test: reads for test, (reads, _) in shared.items()},
            writes={test: writes for test, (_, writes) in shared.items()},
            roads=roads,
            loaded_before=traced.survey.loaded_before,
            direct=self._direct,
            deferrable=traced.survey.deferrable,
            python=tuple(self._job.ready("fresh").python),
            peak_memory=max(run.peak_memory for run in (traced, plain)),
            test_files=frozenset(traced.survey.test_files),
            excluded=self._excluded,
            tolerated=self._tolerated,
            has_unseeded_generators=not {"numpy", "torch"}.isdisjoint(traced.survey.warm_up.modules),
            gpu_skips=list(dict.fromkeys(traced.survey.gpu_skips)),
        )

    def _later_starters(self, roads: Sequence[Road], traced: Sequence[Step]) -> Sequence[Road]:
        if any(step.trace and step.trace.fills_kernel_cache for step in traced):
            # The plain runs found their kernels compiled, and a mutant will not.
            return roads
        if self._suite.database_first:
            return roads[1:]
        loaded = self._suite.warm_up.modules if self._suite.warm_up else []
        return [] if set(HEAVY_MODULES).isdisjoint(loaded) else ["fresh"]


def _seconds(result: TrialResult) -> float:
    return sum(step.seconds for step in result.steps)
