"""Gives the mutants that wait for a verdict their chances of surviving."""

from collections.abc import Iterable, Sequence

from mutweb_contract.findings import Status
from mutweb_engine import effects
from mutweb_engine.code.findings import Findings
from mutweb_engine.code.infection import Covering, effects_of
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.trials import Verdict, covering_tests
from mutweb_engine.mutants import Mutant

#: Of the time that is left, what watching values may take from judging.
WATCHING_SHARE = 0.1


class Forecast:
    def __init__(self, job: Job, profile: Profile, writer: Findings) -> None:
        self._job, self._profile, self._writer = job, profile, writer
        self._lab = job.suite.lab
        self._effects: dict[Mutant, effects.Effects] | None = None

    def after_watching(self, mutants: Sequence[Mutant]) -> dict[Mutant, float]:
        """The same as `chances`, which from now on know what a clean run showed of these mutants."""
        seconds = WATCHING_SHARE * (self._lab.seconds_left() or 0)
        covering = covering_of(mutants, self._profile)
        if self._effects is None and seconds > self._profile.collection_seconds:
            self._effects = effects_of(covering, self._job, self._profile, seconds)
        return self._chances(covering)

    def chances(self, mutants: Sequence[Mutant]) -> dict[Mutant, float]:
        """For those that tests reach; empty when there is nothing to predict from."""
        can_predict = self._effects or self._lab.request.steering.predict
        return self._chances(covering_of(mutants, self._profile)) if can_predict else {}

    def _chances(self, covering: Covering) -> dict[Mutant, float]:
        learned = self._learned(covering)
        if not self._effects:
            return learned
        return {m: effects.chance(learned.get(m), self._effects.get(m, {})) for m in covering}

    def _learned(self, covering: Covering) -> dict[Mutant, float]:
        predict = self._lab.request.steering.predict
        if not (predict and covering):
            return {}
        unjudged = [
            self._writer.of(m, Verdict(Status.SKIPPED, covered_by=tests)) for m, tests in covering.items()
        ]
        return dict(zip(covering, predict(unjudged), strict=False))


def covering_of(mutants: Iterable[Mutant], profile: Profile) -> Covering:
    return {m: tests for m in mutants if not m.suppressed and (tests := covering_tests(profile, m))}
