"""Runs one search's inputs, and counts what spoils them."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from mutweb_contract.probe_messages import Batch, Observation, Script
from mutweb_engine.suggestions.differences import PICKED, difference
from mutweb_engine.suggestions.exposures import SLOW_SECONDS
from mutweb_engine.suggestions.patience import Patience
from mutweb_engine.suggestions.probes import Pair, Probes
from mutweb_engine.suggestions.target import Target

#: A careful run is slow, so only this many inputs get one to speak for the rest.
SAMPLE = 12
#: An original that takes more of its time than this is as likely as the mutant to be cut short.
_IN_GOOD_TIME = 0.3


class Attempts:
    def __init__(self, target: Target, probes: Probes) -> None:
        self._target, self._probes = target, probes
        self.patience = Patience()
        #: What spoilt inputs, with "endless" for those that only the mutant did not finish.
        self.troubles: Counter[str] = Counter()
        #: Inputs whose result differed between two runs on the original.
        self.unsteady = 0

    def survey(self, scripts: Sequence[Script], seconds: float) -> list[Observation]:
        """On the original only."""
        seen: list[Observation] = []
        path, lines, stop = self._target.path, sorted(self._target.lines), time.monotonic() + seconds
        while len(seen) < len(scripts) and (left := stop - time.monotonic()) > 0:
            if not (
                more := self._probes.survey(
                    Batch(list(scripts[len(seen) :]), SLOW_SECONDS, left, path, lines)
                )
            ):
                break
            seen += more
        self.troubles.update(each.trouble for each in seen if each.trouble)
        return seen

    def run(
        self, scripts: Sequence[Script], deadline: float, meanwhile: Callable[[], None] | None
    ) -> list[Pair]:
        """A slow input ends its batch, so the rest are sent again."""
        pairs: list[Pair] = []
        target, lines = self._target, sorted(self._target.lines)
        while len(pairs) < len(scripts) and (left := deadline - time.monotonic()) > 0:
            rest = list(scripts[len(pairs) :])
            batch = Batch(rest, self.patience.seconds, left, target.path, lines, names=target.names)
            if not (more := self._probes.run(batch, None if pairs else meanwhile)):
                break
            pairs += more
            self.troubles.update(filter(None, (_trouble_of(pair, batch.seconds_each) for pair in more)))
            self.patience.learn(more, target.is_anywhere)
        self._confirm(scripts, pairs)
        return pairs

    def watch(self, scripts: Sequence[Script], seconds: float) -> list[Observation]:
        """On the original only, for clocks and chance."""
        seen = self._probes.survey(Batch(list(scripts), SLOW_SECONDS, seconds, careful=True))
        # Under one seed, code that draws would else look as if it resisted.
        self.troubles["random"] += sum(each.trouble == "random" for each in seen)
        return seen

    def settle_chance(self, usual: Sequence[Script]) -> None:
        """Chance or the clock is to blame only if most of the `usual` inputs use one."""
        if usual and (self.troubles["random"] or self.troubles["clock"]):
            pairs = self._carefully(usual[:: len(usual) // SAMPLE + 1])
            if 2 * sum(one.trouble in ("random", "clock") for one, _ in pairs) < len(pairs):
                del self.troubles["random"], self.troubles["clock"]

    def _carefully(self, scripts: Sequence[Script]) -> list[Pair]:
        return self._probes.run(Batch(list(scripts), SLOW_SECONDS, SLOW_SECONDS, careful=True))

    def _confirm(self, scripts: Sequence[Script], pairs: Sequence[Pair]) -> None:
        """Chance, or what an earlier input left behind, can make most inputs differ and crowd out the rest.

        So those that differ run again, watched for chance, and in the opposite order.
        Their `pairs` keep only the facts that held both times.
        """
        doubted = [at for at, pair in enumerate(pairs) if not pair[0].trouble and difference(*pair)][::-1]
        if not doubted:
            return
        again = self._carefully([scripts[at] for at in doubted])
        for at, (original, mutant) in zip(doubted, again, strict=False):
            self._probes.compare_runs(pairs[at][0], original)
            steady = set(original.facts).intersection(pairs[at][0].facts)
            # Only a few inputs of a batch have a part picked from a long value.
            facts = (fact for fact in [*original.facts, *pairs[at][0].facts] if fact.kind not in PICKED)
            moving = {fact[:3] for fact in facts if fact not in steady}
            self.troubles.update(filter(None, [original.trouble]))
            for first, second in zip(pairs[at], (original, mutant), strict=True):
                first.facts = [fact for fact in second.facts if fact[:3] not in moving]
                first.trouble, first.printing, first.clocks = second.trouble, second.printing, second.clocks
            if any(about == "{}" for _, about, _ in moving) and not original.trouble:
                self.unsteady += 1


def _trouble_of(pair: Pair, seconds: float) -> str | None:
    original, mutant = pair
    if original.trouble or mutant.trouble == "effects":
        return original.trouble or "effects"
    if mutant.trouble == "slow":
        return "endless" if original.seconds < _IN_GOOD_TIME * seconds else "slow"
    return None
