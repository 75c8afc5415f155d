"""One more clean run, which shows what each mutant would have changed. No verdict rests on it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from mutweb_contract.messages import COLLECTION, EXIT, Effect, Trial
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.trials import covering_tests, line_edit, memory_limit, time_limit
from mutweb_engine.effects import Effects, is_quiet
from mutweb_engine.mutants import Mutant
from mutweb_engine.runner import RunnerLost

#: What preparing one mutant may take before the tests are collected.
_SECONDS_A_MUTANT = 0.01
#: The runner stops watching well within the usual limits. A test that is killed could not clean up.
_PATIENCE = 4


def effects_of(
    mutants: Sequence[Mutant], job: Job, profile: Profile, most_seconds: float
) -> dict[Mutant, Effects]:
    """Leaves out those of which nothing is known."""
    if job.suite.exclusive:  # What they left outside the copy, if this run broke them, could change verdicts.
        return {}
    covering = {
        mutant: tests
        for mutant in mutants
        # A compiler such as numba could not read the watched code.
        if not profile.coverage.introspected(mutant.path) and (tests := covering_tests(profile, mutant))
    }
    followed = list(covering)[: int(most_seconds / 2 / _SECONDS_A_MUTANT)]
    wanted = {test for mutant in followed for test in covering[mutant]}
    limits = {step: _PATIENCE * time_limit(traced.seconds) for step, traced in profile.traced.items()}
    limits[COLLECTION] += _PATIENCE * _SECONDS_A_MUTANT * len(followed)
    trial = Trial(
        tests=[
            test
            for test in profile.tests
            if (test in wanted or profile.writes[test]) and profile.seconds[test] < most_seconds / 2
        ],
        excluded=[*profile.excluded, EXIT],
        limits=limits,
        default_limit=_PATIENCE * time_limit(0),
        memory_limit=_PATIENCE * memory_limit(profile),
        keep_going=True,
        followed=[vars(line_edit(mutant)) for mutant in followed],
        most_seconds=most_seconds,
    )
    try:
        steps = job.run("fresh", trial).steps if followed and trial.tests else []
    except RunnerLost:
        job.close()
        return {}
    seen: dict[int, Counter[Effect]] = defaultdict(Counter)
    for step in steps:
        for index, effect in set(step.effects):
            seen[index][effect] += 1
    finished = {step.id for step in steps if step.outcome != "failed"}
    return {
        mutant: seen[index]
        for index, mutant in enumerate(followed)
        # A test that was cut short might have shown more.
        if index in seen and (not is_quiet(seen[index]) or finished.issuperset(covering[mutant]))
    }
