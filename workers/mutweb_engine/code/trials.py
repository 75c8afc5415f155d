"""Runs chosen tests with or without a mutant, under limits that follow from the clean run."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal

from mutweb_contract.findings import Status
from mutweb_contract.messages import COLLECTION, EXIT, UNSEEN, LineEdit, Road, Trial, TrialResult
from mutweb_engine.code import crowding
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.mutants import Mutant

_TIME_FACTOR, _TIME_MARGIN_SECONDS = 5, 1.0
_MEMORY_FACTOR, _MEMORY_MARGIN_BYTES = 2, 200_000_000
_PATIENT_FACTOR = 4
#: Most tests take less; they share one limit, which keeps the messages short.
_BRIEF_SECONDS = 0.005

#: The tests that a verdict rests on: its killer and what that needs, those that can see it, or all.
Basis = Literal["killer", "covering", "suite"]
#: The functions that ran, each as its path and its first line in the original.
Footprint = frozenset[tuple[str, int]]
ANYTHING: Footprint = frozenset([(UNSEEN, 0)])


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str | None = None
    covered_by: Sequence[str] = ()
    killer: str | None = None
    #: For a kill matrix: the killing tests in the suite's order, and whether none can be missing.
    all_killers: Sequence[str] = ()
    row_is_whole: bool = False
    #: None when it is not to be reused.
    basis: Basis | None = None
    #: The state that tests changed with the mutant in place.
    leaks: Mapping[str, Set[str]] = field(default_factory=dict)
    #: What ran in the trials that it rests on.
    footprint: Footprint = ANYTHING
    reused: bool = False


@dataclass
class Outcome:
    result: TrialResult
    trial: Trial
    footprint: Footprint = ANYTHING
    #: The tests that ran, in order, the failing one included.
    ran: list[str] = field(init=False)
    #: The test that failed or never ended, or COLLECTION or EXIT.
    culprit: str | None = field(init=False)

    def __post_init__(self) -> None:
        failed = [step.id for step in self.result.steps if step.outcome == "failed"]
        self.culprit = failed[0] if failed else self.result.unfinished
        started = [*(step.id for step in self.result.steps), *filter(None, [self.result.unfinished])]
        self.ran = list(dict.fromkeys(test for test in started if test not in (COLLECTION, EXIT)))

    @property
    def ran_away(self) -> bool:
        return self.result.stopped_by in ("time", "deadlock", "memory")

    @property
    def lacked_gpu_memory(self) -> bool:
        return bool(crowding.short_of_memory(self.result))

    @property
    def may_be_crowded(self) -> bool:
        """It ran short of the GPU's memory or time, which another program may have taken."""
        return crowding.may_be_to_blame(self.result)

    @property
    def whole_suite(self) -> bool:
        return any(step.whole_suite for step in self.result.steps[:1])

    @property
    def may_blame_the_wrong_test(self) -> bool:
        """In the whole suite a teardown falls to another test, and an xfail one absorbs its error."""
        return not self.whole_suite and any(step.in_wide_teardown for step in self.result.steps[-1:])

    def limit(self, step: str) -> float:
        return self.trial.limits.get(step, self.trial.default_limit)

    def detection(self) -> Verdict:
        assert self.culprit
        killer = None if self.culprit in (COLLECTION, EXIT) else self.culprit
        what = killer or (
            "Importing the tests" if self.culprit == COLLECTION else "A thread that a test left"
        )
        if self.result.stopped_by == "time":
            reason = f"{what} did not finish within {self.limit(self.culprit):.1f} s."
            return Verdict(Status.TIMEOUT, reason, killer=killer)
        if self.result.stopped_by == "deadlock":
            reason = f"{what} did not finish: every thread waits for a lock, with no timeout."
            return Verdict(Status.TIMEOUT, reason, killer=killer)
        if self.result.stopped_by == "memory":
            reason = f"{what} was stopped by the memory cap of {(self.trial.memory_limit or 0) / 1e6:.0f} MB."
            return Verdict(Status.TIMEOUT, reason, killer=killer)
        if self.result.stopped_by == "exit":
            broke = f"{what} ended the interpreter with status {self.result.exit_status}."
            return Verdict(Status.KILLED, broke if killer else "It breaks the import.", killer=killer)
        lines = self.result.steps[-1].message.strip().splitlines() or ["failed"]
        reason = lines[0] if killer else f"It breaks the import: {lines[-1].removeprefix('E').strip()}"
        return Verdict(Status.KILLED, reason[:300], killer=killer)


def time_limit(clean_seconds: float) -> float:
    return _TIME_FACTOR * clean_seconds + _TIME_MARGIN_SECONDS


def memory_limit(profile: Profile) -> int:
    return _MEMORY_FACTOR * profile.peak_memory + _MEMORY_MARGIN_BYTES


def reaching_steps(profile: Profile, mutant: Mutant) -> list[str]:
    return profile.coverage.reaching(
        mutant.path, mutant.reach if profile.python >= (3, 10) else mutant.wide_reach
    )


def covering_tests(profile: Profile, mutant: Mutant) -> list[str]:
    """Those that count, of the tests that run it. What runs at import, all of them do."""
    steps = reaching_steps(profile, mutant)
    tests = profile.runnable(profile.tests if steps[:1] == [COLLECTION] else steps)
    return [test for test in tests if test not in profile.tolerated]


def line_edit(mutant: Mutant) -> LineEdit:
    return LineEdit(mutant.path, mutant.lines[0], mutant.lines[-1], mutant.source.whole_lines(mutant.edit)[1])


def run_trial(
    job: Job,
    profile: Profile,
    road: Road,
    tests: Sequence[str] | None,
    mutant: Mutant | None,
    *,
    patient: bool = False,
    watch: bool = False,
    trace: bool = False,
    noting: bool = False,
    going_on_without: Sequence[str] | None = None,
) -> Outcome:
    """`patient` widens every limit, for runs whose job is to check another run.

    With `going_on_without`, those tests are left out and a failure does not end the trial. `noting` takes
    the footprint where a later run could use it. That slows tests, so a trial and its control must agree.
    """
    keep_going = going_on_without is not None
    scale = _PATIENT_FACTOR if patient else 1

    def limit(seconds: float) -> float:
        return scale * time_limit(seconds) + _TIME_FACTOR * profile.head_start.get(road, 0)

    seconds = profile.seconds
    defer = profile.deferrable and road in ("recollect", "reconfigure") and not watch
    bare = profile.wholly_reliable_functions() if defer and profile.direct and not keep_going else []
    steps = [COLLECTION, EXIT, *bare, *(profile.tests if tests is None else tests)]
    trial = Trial(
        tests=None if tests is None else list(tests),
        excluded=[*profile.excluded, *(going_on_without or ())],
        tolerated=list(profile.tolerated),
        limits={step: limit(seconds[step]) for step in steps if seconds.get(step, 0) > _BRIEF_SECONDS},
        default_limit=limit(_BRIEF_SECONDS),
        memory_limit=scale * memory_limit(profile),
        swap=vars(line_edit(mutant)) if mutant and road == "swap" else None,
        trace=sorted(profile.coverage.files) if trace else None,
        watch=watch,
        bare=bare,
        direct=profile.direct and road != "fresh",
        defer=defer,
        keep_going=keep_going,
        mutated=mutant.path if mutant else None,
        footprint=noting and profile.is_traceable and job.suite.lab.request.verdicts is not None,
    )
    result = job.run(road, trial, {mutant.path: mutant.content()} if mutant else None)
    for step in result.steps[-1:]:
        if step.case:
            step.id = profile.id_of_case(step.id, *step.case)
    return Outcome(result, trial, _footprint(result, mutant) if trial.footprint and mutant else ANYTHING)


def _footprint(result: TrialResult, mutant: Mutant) -> Footprint:
    """Where a mutant moves the lines below it, a function may be the original's or the mutated file's."""
    before, after = mutant.source.whole_lines(mutant.edit)
    shift = before.count("\n") - after.count("\n")
    below = [line for path, line in result.footprint if path == mutant.path and line > mutant.lines[0]]
    return frozenset([*result.footprint, *((mutant.path, line + shift) for line in below)])
