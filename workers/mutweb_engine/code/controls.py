"""Runs without any mutant, which show that a failure was the mutant's doing."""

from collections.abc import Sequence

from mutweb_contract.messages import Road, Step
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import FLAKY, Profile
from mutweb_engine.code.trials import Outcome, run_trial, time_limit

_RETRIES = 3
#: A limit may fall this far short of what a control's own timing gives before it is set anew.
_TOLERANCE = 1.1

#: In place of a step: the GPU was full or busy, which is no fault of a test.
CROWDED = "<crowded>"

_Order = dict[str, "_Order"]


class Controls:
    """Kept for one job only: what a fork inherits, such as numpy's random state, differs between jobs."""

    def __init__(self, job: Job, profile: Profile) -> None:
        self._job = job
        self._profile = profile
        #: For each road, a tree of the orders that passed; a path from its root is one order.
        self._passed: dict[Road, _Order] = {}
        self._alone: dict[str, bool] = {}

    def failure(self, road: Road, outcome: Outcome) -> str | None:
        """The step that fails when a trial's tests are run again without its mutant."""
        profile = self._profile
        # A mutant can change the ids of tests. The whole suite then stands for them.
        known = all(test in profile.position for test in outcome.ran)
        tests = outcome.ran if known else profile.runnable(profile.tests)
        if self._has_passed(road, tests) and not (outcome.ran_away or outcome.lacked_gpu_memory):
            return None
        # Importing is dear, so one run of a quick suite vouches for every start of it.
        if (
            outcome.trial.tests is None
            and road != "swap"
            and profile.suite_seconds < profile.collection_seconds
        ):
            tests = profile.runnable(profile.tests)
        control = self._run(road, tests)
        if control.may_be_crowded:
            return CROWDED
        if control.culprit:
            if any(self._run(road, tests).culprit != control.culprit for _ in range(_RETRIES)):
                self._exclude(control.culprit)
            return control.culprit
        order = self._passed.setdefault(road, {})
        for test in tests:
            order = order.setdefault(test, {})
        for step in control.result.steps:
            # Out of order, a test may pay for a fixture or an import that another paid for in the suite.
            if step.id == outcome.culprit and outcome.ran_away:
                profile.seconds[step.id] = max(profile.seconds.get(step.id, 0.0), step.seconds)
        return None

    def limit_was_too_tight(self, outcome: Outcome) -> bool:
        """Call after `failure`, which has timed the culprit in the same order."""
        if outcome.result.stopped_by != "time" or outcome.culprit is None:
            return False
        due = time_limit(self._profile.seconds.get(outcome.culprit, 0.0))
        return due > outcome.limit(outcome.culprit) * _TOLERANCE

    def runs_the_same_alone(self, road: Road, test: str) -> bool:
        """Whether a test takes the same lines without the earlier tests as with them."""
        if road == "fresh":
            return False
        if test not in self._alone:
            alone = run_trial(self._job, self._profile, road, [test], None, patient=True, trace=True)
            steps = [step for step in alone.result.steps if step.id == test]
            in_suite = self._profile.traced.get(test)
            self._alone[test] = bool(
                not alone.culprit and steps and in_suite and _lines(steps[0]) == _lines(in_suite)
            )
        return self._alone[test]

    def same_state(self, ran: Sequence[str], wanted: Sequence[str]) -> bool:
        """Whether two orders bring their last test the same state."""
        return [test for test in ran[:-1] if self._profile.writes.get(test, True)] == list(wanted[:-1])

    def _has_passed(self, road: Road, tests: Sequence[str]) -> bool:
        order = self._passed.get(road)
        for test in tests:
            order = order.get(test) if order is not None else None
        return order is not None

    def _run(self, road: Road, tests: Sequence[str]) -> Outcome:
        return run_trial(self._job, self._profile, road, tests, None, patient=True, noting=True)

    def _exclude(self, test: str) -> None:
        if test in self._profile.position:
            self._profile.excluded[test] = FLAKY


def _lines(step: Step) -> dict[str, set[int]]:
    return {path: set(lines) for path, lines in step.trace.lines.items()} if step.trace else {}
