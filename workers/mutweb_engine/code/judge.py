"""Gives a mutant the verdict that the whole suite would give in a fresh process, but sooner.

Each shortcut is checked. When a check fails, the mutant goes a slower way, and at last the slowest.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mutweb_contract.findings import Status
from mutweb_contract.messages import COLLECTION, EXIT, Examination, Road, function_of
from mutweb_engine.code.controls import CROWDED, Controls
from mutweb_engine.code.job import Job
from mutweb_engine.code.matrix import all_killers
from mutweb_engine.code.profile import FLAKY, Profile
from mutweb_engine.code.ranking import Ranking
from mutweb_engine.code.trials import Footprint, Outcome, Verdict, covering_tests, reaching_steps, run_trial
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant

#: Choosing among tests saves nothing when all of them take less than a fork does.
_INSTANT_SUITE_SECONDS = 0.01
#: Every survivor gets a suite that takes less than this; and a change's survivor, a brief one.
_QUICK_SUITE_SECONDS, _BRIEF_SUITE_SECONDS = 0.03, 2
#: Earlier tests that leave state are run before a guess whenever they take less than this.
_QUICK_NEEDS_SECONDS = 0.25
#: The share of the covering tests' time to spend on guesses when their order matters.
_GUESSING_SHARE = 0.25
#: A test's cases are alike, so one that has passed this many will likely pass the rest.
_GUESSED_CASES = 3
_MAX_ATTEMPTS = 4

_SURVIVED = Verdict(Status.SURVIVED, basis="covering")
_SURVIVED_ALL = Verdict(Status.SURVIVED, basis="suite")


def survivors_get_whole_suite(lab: Lab, profile: Profile) -> bool:
    """A change has few survivors and a person reads them, so a brief suite is worth running whole."""
    return profile.suite_seconds < (_BRIEF_SUITE_SECONDS if lab.project.base else _QUICK_SUITE_SECONDS)


class Judge:
    def __init__(self, job: Job, profile: Profile) -> None:
        self._job = job
        self._profile = profile
        self._controls = Controls(job, profile)
        #: What ran in all trials of the mutant at hand.
        self._footprint: Footprint = frozenset()
        self._gauge_failed = False

    def verdict(self, mutant: Mutant, examination: Examination, ranking: Ranking) -> Verdict:
        profile = self._profile
        covering = reaching_steps(profile, mutant)
        if not covering:
            return Verdict(Status.NO_COVERAGE, "No test runs this line.")
        if self._job.suite.lab.out_of_time():
            return Verdict(Status.SKIPPED, "The time budget ran out.", covering_tests(profile, mutant))
        at_import = covering[0] == COLLECTION
        covering = profile.runnable(profile.tests if at_import else covering)
        road = profile.roads[0]
        is_too_late = at_import or profile.before_fork.reaching(mutant.path, mutant.wide_reach)
        if road != "swap" or is_too_late or not examination.swappable or self._is_compiled(mutant):
            road = self._job.first_usable(profile.import_roads([mutant.path]))
        quick = _INSTANT_SUITE_SECONDS if road == "swap" else profile.collection_seconds / 2
        verdict, self._footprint, self._gauge_failed = None, frozenset(), False
        if covering and profile.suite_seconds > quick:
            verdict = self._by_chosen_tests(mutant, road, ranking.likeliest_first(mutant, covering))
        unconfirmed = verdict and verdict.status is Status.SURVIVED and verdict.basis != "suite"
        if verdict is None or (unconfirmed and survivors_get_whole_suite(self._job.suite.lab, profile)):
            verdict = self._by_whole_suite(mutant, road)
        if verdict.status is Status.SURVIVED and road != "fresh" and self._gauge_failed:
            verdict = self._by_whole_suite(mutant, "fresh")
        if verdict.status is Status.SURVIVED:
            verdict = replace(verdict, footprint=self._footprint)
        if verdict.killer in profile.position and verdict.killer:
            ranking.record(mutant, verdict.killer)
            if self._job.suite.lab.request.matrix:
                killers, whole = all_killers(self._job, profile, road, mutant)
                in_order = sorted({verdict.killer, *killers}, key=profile.position.__getitem__)
                verdict = replace(verdict, all_killers=in_order, row_is_whole=whole)
        return replace(verdict, covered_by=[test for test in covering if test not in profile.tolerated])

    def _is_compiled(self, mutant: Mutant) -> bool:
        """Something translates its source, or finds other source in its file by line number."""
        coverage = self._profile.coverage
        before, after = mutant.source.whole_lines(mutant.edit)
        moves_lines = before.count("\n") != after.count("\n")
        return coverage.introspected(mutant.path, None if moves_lines else mutant.reach)

    def _by_chosen_tests(self, mutant: Mutant, road: Road, covering: list[str]) -> Verdict | None:
        profile = self._profile
        any_order = road != "fresh" and profile.independent(covering)
        outcome = self._try(mutant, road, covering if any_order else self._guesses(covering), watch=any_order)
        if outcome.whole_suite:
            return self._confirmed_in_order(mutant, road, outcome) if outcome.culprit else _SURVIVED_ALL
        if outcome.culprit:
            if verdict := self._confirmed(mutant, road, outcome):
                return verdict
        elif any_order and not any(step.writes for step in outcome.result.steps):
            return _SURVIVED
        if road == "fresh" or profile.suite_seconds < _QUICK_SUITE_SECONDS:
            return None
        leaks: dict[str, set[str]] = {}
        tried: list[str] = []
        while (witnesses := profile.witnesses(covering, leaks)) != tried:
            tried = witnesses
            are_some = len(tried) < len(profile.tests)
            outcome = self._try(mutant, road, tried if are_some else None, watch=are_some)
            if outcome.culprit:
                return self._confirmed(mutant, road, outcome) or self._confirmed_in_order(
                    mutant, road, outcome
                )
            for step in outcome.result.steps:
                if step.writes and step.id in profile.position:
                    leaks.setdefault(step.id, set()).update(step.writes)
        return _SURVIVED_ALL if tried == profile.runnable(profile.tests) else replace(_SURVIVED, leaks=leaks)

    def _guesses(self, covering: list[str]) -> list[str]:
        budget = self._profile.cost(covering) * _GUESSING_SHARE
        guesses = dict.fromkeys(self._after_its_needs(covering[0], cheap_only=True))
        cases = Counter(map(function_of, guesses))
        for test in covering[1:]:
            cases[function := function_of(test)] += 1
            if cases[function] > _GUESSED_CASES:
                continue
            budget -= self._profile.seconds[test]
            if budget < 0:
                break
            guesses[test] = None
        return list(guesses)

    def _after_its_needs(self, test: str, cheap_only: bool) -> list[str]:
        needs = self._profile.runnable(self._profile.needs(test))
        return [test] if cheap_only and self._profile.cost(needs) > _QUICK_NEEDS_SECONDS else [*needs, test]

    def _confirmed(self, mutant: Mutant, road: Road, outcome: Outcome) -> Verdict | None:
        """A failure out of order counts once it recurs in the state that the suite gives that test."""
        killer = outcome.culprit
        if killer == COLLECTION:
            return self._confirmed_in_order(mutant, road, outcome)
        if killer is None or killer not in self._profile.position:
            return None
        tests = self._after_its_needs(killer, cheap_only=True)
        complete = self._after_its_needs(killer, cheap_only=False)
        if tests != complete and not self._controls.runs_the_same_alone(road, killer):
            tests = complete
        # Repeating a runaway is dear, and other tests before it do no harm if they left no state.
        harmless = outcome.ran_away and self._controls.same_state(outcome.ran, tests)
        if outcome.ran != tests and not harmless:
            outcome = self._try(mutant, road, tests)
            return self._confirmed_in_order(mutant, road, outcome, repeated=True) if outcome.culprit else None
        return self._confirmed_in_order(mutant, road, outcome)

    def _confirmed_in_order(
        self, mutant: Mutant, road: Road, outcome: Outcome, repeated: bool = False
    ) -> Verdict | None:
        """The same tests must pass, in the same order and well within the same limits, without the mutant."""
        if outcome.may_blame_the_wrong_test or self._controls.failure(road, outcome):
            return None
        if self._controls.limit_was_too_tight(outcome):
            outcome, repeated = self._try(mutant, road, outcome.trial.tests), True
            if not outcome.culprit or self._controls.failure(road, outcome):
                return None
        chancy = self._profile.may_fail_by_chance(outcome.culprit or "", road) and not outcome.ran_away
        # Another program may have left the GPU just before the control.
        is_doubted = outcome.may_be_crowded or (chancy and not repeated)
        if is_doubted and self._try(mutant, road, outcome.trial.tests).culprit != outcome.culprit:
            return None
        verdict = outcome.detection()
        needed = self._profile.needs(verdict.killer) if verdict.killer in self._profile.position else None
        alone = needed is not None and set(outcome.ran[:-1]) <= set(needed)
        return replace(verdict, basis="killer" if alone else "covering", footprint=outcome.footprint)

    def _by_whole_suite(self, mutant: Mutant, road: Road) -> Verdict:
        for attempt in range(_MAX_ATTEMPTS):
            outcome = self._try(mutant, road, None)
            if not outcome.culprit:
                return _SURVIVED_ALL
            last = attempt == _MAX_ATTEMPTS - 1
            if verdict := self._confirmed_in_order(mutant, road, outcome, repeated=last):
                return self._narrowed(mutant, verdict, outcome) if road == "swap" else verdict
            unreliable = self._controls.failure(road, outcome)
            if unreliable and road != "fresh":
                road = "fresh"
            elif unreliable and unreliable not in (COLLECTION, EXIT, CROWDED):
                self._profile.excluded[unreliable] = FLAKY
        if unreliable == CROWDED:
            return Verdict(
                Status.ERROR, "The tests run out of the GPU's memory or time, with or without this mutant."
            )
        return Verdict(Status.ERROR, "The suite's results vary from run to run, with or without this mutant.")

    def _narrowed(self, mutant: Mutant, verdict: Verdict, outcome: Outcome) -> Verdict:
        """A kill that also holds without the earlier tests can be reused when those change."""
        worth_a_trial = outcome.trial.footprint and verdict.basis != "killer" and not outcome.ran_away
        if not (worth_a_trial and verdict.killer and verdict.killer in self._profile.position):
            return verdict
        alone = self._try(mutant, "swap", self._after_its_needs(verdict.killer, cheap_only=False))
        holds = alone.culprit == verdict.killer and not self._controls.failure("swap", alone)
        return replace(verdict, basis="killer", footprint=alone.footprint) if holds else verdict

    def _try(self, mutant: Mutant, road: Road, tests: Sequence[str] | None, watch: bool = False) -> Outcome:
        outcome = run_trial(self._job, self._profile, road, tests, mutant, watch=watch, noting=True)
        slowed = outcome.trial.footprint and self._profile.python < (3, 12)
        if slowed and outcome.result.stopped_by == "time":
            # The mutant may only have been slow, and too slow with the tracing.
            untraced = run_trial(self._job, self._profile, road, tests, mutant, watch=watch)
            if (untraced.culprit, untraced.result.stopped_by) != (outcome.culprit, "time"):
                outcome = untraced
        self._footprint |= outcome.footprint
        # A fork reports their failure as a skip.
        skipped = (step.id for step in outcome.result.steps if step.outcome == "skipped")
        self._gauge_failed |= not self._job.suite.gauges.isdisjoint(skipped)
        return outcome
