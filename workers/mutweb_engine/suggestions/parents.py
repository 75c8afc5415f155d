"""The inputs that are worth varying, and the choice among them."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from random import Random

from mutweb_contract.probe_messages import Observation, Script
from mutweb_engine.suggestions.differences import stops
from mutweb_engine.suggestions.scripts import Parsed

_MOST_PARENTS, _AFFORDABLE_SECONDS = 300, 0.002
#: Under this, a measured time is mostly noise, which would send each run of a search another way.
_MEASURABLE_SECONDS, _SECONDS_PER_EVENT = 0.03, 1.5e-6
_ODD = re.compile(r"[(,=\[] ?(?:-\d|''|\[\]|\{\}|None)")


class Way(IntEnum):
    """How an input gets to the mutant, the most like a real caller first."""

    AS_TESTS_DO = 0
    BY_A_PUBLIC_NAME = 1
    BY_A_PRIVATE_NAME = 2


@dataclass
class Parent:
    """An input worth varying."""

    parsed: Parsed
    #: By variable, or by the index of an expression: the project's classes that it is an instance of.
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: A test made this very input.
    is_seed: bool = False
    #: No other input was varied to make it.
    is_start: bool = False
    way: Way = Way.AS_TESTS_DO
    #: Literals for the values that the mutant's lines worked on.
    met: Sequence[str] = ()
    #: How many times it was varied since its start.
    edits: int = 0
    #: It, or one that it was made from, patches a clock that it would read.
    stops_a_clock: bool = False
    #: It ran one of the mutant's lines.
    reaches: bool = False
    #: It changes the mutant's route or state.
    is_infected: bool = False
    seconds: float = 0.0
    #: A digest of what the mutant's function worked on.
    sight: int = 0
    #: The role of the value that was changed to make it, and the `sight` before that.
    made_by: tuple[str, int] | None = None

    @cached_property
    def oddness(self) -> tuple[bool, int]:
        """Short ones first, but a negative number or an empty value counts as long."""
        script = self.parsed.script
        return self.way == Way.BY_A_PRIVATE_NAME, len(script.body) + 15 * edge_values(script)


def edge_values(script: Script) -> int:
    """Its negative numbers, empty values and `None`s."""
    return len(_ODD.findall(script.body))


class Pools:
    """Those that reach the mutant: by way, by how far its harm spreads, and by whether they are refused."""

    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._pools: dict[tuple[Way, int, bool], list[Parent]] = {}
        #: The shortest input on each route, so that a rare route gets as many turns as a common one.
        self._by_route: dict[tuple[int, int, Way], Parent] = {}
        #: The first input to bring each kind of value to the mutant, and to take its harm to each function.
        self._by_shape: dict[Hashable, Parent] = {}
        self._by_spread: dict[Hashable, Parent] = {}
        self._quickest = math.inf

    def __bool__(self) -> bool:
        return bool(self._pools)

    def keep(self, parent: Parent, original: Observation, mutant: Observation, is_infected: bool) -> None:
        parent.classes, parent.met, parent.is_infected = original.classes, original.met, is_infected
        parent.sight = original.sight
        is_measurable = original.seconds > _MEASURABLE_SECONDS
        parent.seconds = original.seconds if is_measurable else original.events * _SECONDS_PER_EVENT
        self._quickest = min(self._quickest, parent.seconds)
        harm = is_infected + (original.escaped != mutant.escaped)
        route = original.route, harm, parent.way
        known = self._by_route.get(route)
        if not known or (parent.is_start and parent.oddness < known.oddness):
            self._by_route[route] = parent
        _note(self._by_shape, [(each, harm) for each in original.shapes], parent)
        if is_infected:
            one_sided = set(original.later_calls) ^ set(mutant.later_calls)
            _note(
                self._by_spread,
                [(each, each in one_sided) for each in {*original.later_calls, *one_sided}],
                parent,
            )
        # A few on known routes too, so that changes can add up.
        if parent.is_start or not known or self._chance.random() < 0.1:
            # Most made-up calls are refused, and would crowd out the few that are taken.
            is_refused = any(map(stops, original.facts))
            pool = self._pools.setdefault((parent.way, harm, is_refused), [])
            if len(pool) < _MOST_PARENTS:
                pool.append(parent)
            elif not pool[at := self._chance.randrange(len(pool))].is_start:
                pool[at] = parent

    def pick(self) -> Parent:
        """A slow one gets fewer turns, lest it take all the time."""
        affordable = max(_AFFORDABLE_SECONDS, 4 * self._quickest)
        for _ in range(4):
            parent = self._any()
            if parent.seconds <= affordable or self._chance.random() < affordable / parent.seconds:
                break
        return parent

    def _any(self) -> Parent:
        chance = self._chance
        if (firsts := chance.choice([self._by_shape, self._by_spread])) and chance.random() < 0.35:
            return chance.choice(list({id(each): each for each in firsts.values()}.values()))
        pool = chance.choice([*self._pools.values(), list(self._by_route.values())])
        # A shorter one is quicker, and each of its values has more chance to be changed.
        return min(chance.choices(pool, k=chance.choice([1, 2, 3])), key=lambda each: each.oddness)


def _note(firsts: dict[Hashable, Parent], traits: Sequence[Hashable], parent: Parent) -> None:
    """It stands for the traits that are new, and for those that it has in a far shorter input."""
    for trait in traits:
        known = firsts.setdefault((trait, parent.way), parent)
        if 2 * parent.oddness[1] < known.oddness[1] and parent.edits <= known.edits:
            firsts[trait, parent.way] = parent
