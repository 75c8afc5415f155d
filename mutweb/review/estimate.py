"""A Bayesian estimate of how useful a kind of comment is to one project. docs/learning.md explains it.

It needs no database, so that the simulation in `benchmarks/` runs this very code.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from mutweb_engine.selection import LOWEST_WEIGHT
from mutweb_engine.steering import weight_key

#: How many votes the belief handed down from further away is worth.
PRIOR_VOTES = 4
HALF_LIFE_DAYS = 60
QUIET_FIX_VOTES = 0.5
#: The most votes that one person's opinion of one operator is worth.
PERSON_CAP = 8
#: The share of the posterior's spread that a draw uses. All of it would let noise outweigh a few votes.
EXPLORATION = 0.5
#: A silenced operator is not explored for this long after a rejection, lest the votes seem unheard.
REST_DAYS = 7
_LEAST_WEIGHT = 0.05


class Ring(Enum):
    """Where a vote was cast, the furthest first; and the most that one team or project there is worth."""

    INSTALLATION = 2.0
    TEAM = 4.0
    PROJECT = math.inf


@dataclass(frozen=True)
class Signal:
    operator: str
    context: str | None
    useful: bool
    #: None for a quiet fix. Nothing quiet ever counts against an operator, so all of them share one cap.
    person: int | None
    age_days: float
    ring: Ring = Ring.PROJECT
    #: The other team, or the team's other project, that it comes from.
    source: int = 0


@dataclass(frozen=True)
class Belief:
    """A beta distribution over the chance that a comment is useful."""

    mean: float = 0.5
    votes: float = PRIOR_VOTES

    def after(self, useful: float, useless: float) -> "Belief":
        """With this belief as the prior of a nearer group, which may well think otherwise."""
        votes = useful + useless
        return Belief((PRIOR_VOTES * self.mean + useful) / (PRIOR_VOTES + votes), self.votes + votes)

    @property
    def weight(self) -> float:
        return 2 * self.mean

    @property
    def spread(self) -> float:
        return math.sqrt(self.mean * (1 - self.mean) / (self.votes + 1))


class Estimate:
    def __init__(self, signals: Iterable[Signal], half_life_days: float = HALF_LIFE_DAYS) -> None:
        grouped: defaultdict[tuple[str, Ring], list[Signal]] = defaultdict(list)
        self._rejected_days_ago: dict[str, float] = {}
        for signal in signals:
            grouped[signal.operator, signal.ring].append(signal)
            if signal.ring is Ring.PROJECT and not signal.useful:
                newest = self._rejected_days_ago.get(signal.operator, math.inf)
                self._rejected_days_ago[signal.operator] = min(newest, signal.age_days)
        #: By operator: the votes that each ring, context and opinion is worth.
        self._worth: dict[str, defaultdict[tuple[Ring, str | None, bool], float]] = {}
        for (operator, ring), group in grouped.items():
            worth = [_faded(signal, half_life_days) for signal in group]
            worth = _capped(group, worth, lambda signal: signal.person, PERSON_CAP)
            worth = _capped(group, worth, lambda signal: signal.source, ring.value)
            totals = self._worth.setdefault(operator, defaultdict(float))
            for signal, votes in zip(group, worth, strict=True):
                totals[ring, signal.context, signal.useful] += votes

    def belief(self, operator: str, context: str | None = None) -> Belief:
        """Each vote is used once, and the nearest come last: by ring, then from this very context."""
        steps: defaultdict[tuple[Ring, bool, bool], float] = defaultdict(float)
        for (ring, where, useful), votes in self._worth.get(operator, {}).items():
            steps[ring, context in (None, where), useful] += votes
        belief = Belief()
        for ring in Ring:
            for near in (False, True):
                belief = belief.after(steps[ring, near, True], steps[ring, near, False])
        return belief

    def contexts(self, operator: str) -> list[str]:
        return sorted({context for _, context, _ in self._worth.get(operator, {}) if context})

    def draw(self, seed: str, exploration: float = EXPLORATION) -> dict[str, float]:
        """Weights for one change, by Thompson sampling. An operator with no votes anywhere is left at 1."""
        weights = {}
        for operator, beliefs in self._beliefs.items():
            # The luck depends on the seed alone, so one more vote moves a draw only as it moves the belief.
            luck = random.Random(f"{seed}/{operator}").gauss(0, exploration)
            for context, belief in beliefs.items():
                least, most = self._bounds(operator, belief)
                drawn = 2 * (belief.mean + luck * belief.spread)
                weights[weight_key(operator, context)] = round(max(min(drawn, most), least), 4)
        return weights

    def _bounds(self, operator: str, belief: Belief) -> tuple[float, float]:
        """Selection shows nothing under its lowest weight. Neither luck nor strangers may cause that."""
        if operator not in self._rejected_days_ago or belief.weight >= LOWEST_WEIGHT:
            return LOWEST_WEIGHT, 2
        return _LEAST_WEIGHT, belief.weight if self._rejected_days_ago[operator] < REST_DAYS else 2

    @cached_property
    def _beliefs(self) -> dict[str, dict[str | None, Belief]]:
        return {
            operator: {
                context: self.belief(operator, context) for context in (None, *self.contexts(operator))
            }
            for operator in sorted(self._worth)
        }


def _faded(signal: Signal, half_life_days: float) -> float:
    votes = QUIET_FIX_VOTES if signal.person is None else 1
    return votes * math.pow(0.5, signal.age_days / half_life_days)


def _capped(
    signals: Sequence[Signal], worth: Sequence[float], owner: Callable[[Signal], Hashable], cap: float
) -> list[float]:
    totals: defaultdict[Hashable, float] = defaultdict(float)
    for signal, votes in zip(signals, worth, strict=True):
        totals[owner(signal)] += votes
    scale = {who: cap / total if total > cap else 1 for who, total in totals.items()}
    return [votes * scale[owner(signal)] for signal, votes in zip(signals, worth, strict=True)]
