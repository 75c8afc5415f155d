"""One more clean run, which shows what each mutant would have changed. No verdict rests on it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from mutweb_contract.messages import COLLECTION, EXIT, Effect, Trial, function_of
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.trials import line_edit, memory_limit, time_limit
from mutweb_engine.effects import Effects
from mutweb_engine.mutants import Mutant
from mutweb_engine.runner import RunnerLost

#: Mutants that wait for a verdict, each with the tests that run it.
Covering = Mapping[Mutant, Sequence[str]]

#: What preparing one mutant may take before the tests are collected.
_SECONDS_A_MUTANT = 0.01
#: Watched code is slower than traced code.
_PATIENCE = 4


def effects_of(covering: Covering, job: Job, profile: Profile, most_seconds: float) -> dict[Mutant, Effects]:
    """Leaves out those of which nothing is known."""
    if job.suite.exclusive:  # What they left outside the copy, if this run broke them, could change verdicts.
        return {}
    # A compiler such as numba could not read the watched code.
    watchable = [mutant for mutant in covering if not profile.coverage.introspected(mutant.path)]
    followed = watchable[: int(most_seconds / 2 / _SECONDS_A_MUTANT)]
    wanted = {test for mutant in followed for test in covering[mutant]}
    unfit = _unfit_tests(profile, most_seconds / 2)

    def limit(seconds: float) -> float:
        return min(_PATIENCE * time_limit(seconds), most_seconds)

    limits = {step: limit(traced.seconds) for step, traced in profile.traced.items()}
    # Collection cannot be left out, so it is not cut short, whatever it may leave behind.
    limits[COLLECTION] = _PATIENCE * time_limit(
        profile.collection_seconds + _SECONDS_A_MUTANT * len(followed)
    )
    trial = Trial(
        tests=[
            test for test in profile.tests if test not in unfit and (test in wanted or profile.writes[test])
        ],
        excluded=[*profile.excluded, EXIT],
        tolerated=list(profile.tolerated),
        limits=limits,
        default_limit=limit(0),
        memory_limit=memory_limit(profile),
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
    found: dict[Mutant, Effects] = {}
    for index, mutant in enumerate(followed):
        if finished.issuperset(covering[mutant]):
            found[mutant] = seen[index]
        elif seen[index].keys() - {"loaded"}:  # A test that was left out or failed might have shown more.
            found[mutant] = {**seen[index], "unwatched": 1}
    return {mutant: effects for mutant, effects in found.items() if effects}


def _unfit_tests(profile: Profile, most_seconds: float) -> set[str]:
    """Those that are slow, or that might leave something behind if a limit stopped them."""

    def is_unfit(test: str) -> bool:
        trace = profile.trace_of(test)
        return not trace or trace.side_effects or trace.unknown or profile.seconds[test] > most_seconds

    unfit = set(filter(is_unfit, profile.tests))
    # The cause may be a wide fixture that the test built, and that the next to use it would build instead.
    first_users: dict[tuple[str, str], str] = {}
    for test in profile.tests:
        fixtures = [region for region in profile.reads[test] if region.startswith("fixture:")]
        builders = {
            first_users.setdefault((fixture, scope), test)
            for fixture in fixtures
            for scope in ("", test.partition("::")[0], function_of(test).rpartition("::")[0])
        }
        if any(map(is_unfit, builders)):
            unfit.add(test)
    return unfit
