"""Learns which values of an input the mutant's lines depend on, so that those are changed most."""

import ast
from collections import Counter
from collections.abc import Sequence
from random import Random

from mutweb_engine.suggestions.parents import Parent

Literal = tuple[ast.expr, object]


class Influence:
    """Values are known by their role, such as a call's second argument, which many inputs share."""

    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._tries: Counter[str] = Counter()
        self._effects: Counter[str] = Counter()
        self._latest: str | None = None

    def pick(self, parent: Parent, options: Sequence[Literal]) -> Literal:
        roles = parent.parsed.roles
        # Once the harm is done, any value may be the one that lets it show.
        is_open = parent.is_infected and self._chance.random() < 0.5
        weights = None if is_open else [self._weight(roles[node]) for node, _ in options]
        [picked] = self._chance.choices(options, weights)
        self._latest = roles[picked[0]]
        return picked

    def take_latest(self) -> str | None:
        """The role of the value that was picked since this was last asked."""
        role, self._latest = self._latest, None
        return role

    def learn(self, role: str, had_an_effect: bool) -> None:
        self._tries[role] += 1
        self._effects[role] += had_an_effect

    def _weight(self, role: str) -> float:
        return (self._effects[role] + 0.5) / (self._tries[role] + 1)
