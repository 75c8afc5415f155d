"""The search for an input on which one mutant differs from the original."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from random import Random

import numpy as np

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions import clocks, starts
from mutweb_engine.suggestions.attempts import SAMPLE, Attempts
from mutweb_engine.suggestions.differences import (
    Difference,
    difference,
    differs_in_a_path,
    is_valid,
    stops,
)
from mutweb_engine.suggestions.exposures import Examiner, Exposure
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.naturalness import Naturalness
from mutweb_engine.suggestions.parents import Parent, Pools, Way
from mutweb_engine.suggestions.points import points_of
from mutweb_engine.suggestions.probes import Pair, Probes
from mutweb_engine.suggestions.scripts import Parsed, parsed
from mutweb_engine.suggestions.seeds import Recording
from mutweb_engine.suggestions.spellings import Spellings
from mutweb_engine.suggestions.strategies import Strategy
from mutweb_engine.suggestions.target import Target
from mutweb_engine.suggestions.usual import Usual
from mutweb_engine.suggestions.variation import Variation

_MADE_UP_SEEDS, _MOST_MADE_UP, _BATCH = 30, 600, 100
#: Making a candidate costs nearly as much as trying it, so most stay for the next choice.
_NEW_CANDIDATES = 2
_MOST_AWKWARD = 3
#: A batch of slow inputs is cut short, so that what it finds can still guide later ones.
_BATCH_SECONDS, _FEWEST_IN_A_BATCH = 0.2, 10
#: Until one reaches the mutant, those that enter its function are varied, up to this many in all.
_MOST_APPROACHES = 2000
#: Each further way opens after this share of the time or this many inputs, or once no better one reaches it.
_WAY_OPENS_AT = {Way.BY_A_PUBLIC_NAME: (0.25, 300), Way.BY_A_PRIVATE_NAME: (0.7, 3000)}
#: The most of the time that goes on finding out which statements of the tests reach the mutant.
_SURVEY_SHARE = 0.15
#: The most that goes on one batch, or slow tests would leave none for varying the quick ones.
_BATCH_SHARE = 0.3


@dataclass(order=True)
class _Kept:
    """An exposure to fall back on. Shrinking it can wait until nothing better has been found."""

    rank: tuple[bool, bool, int]
    exposure: Exposure = field(compare=False)
    parent: Parent = field(compare=False)


class Search:
    def __init__(
        self,
        target: Target,
        hints: Hints,
        recording: Recording,
        probes: Probes,
        strategy: Strategy,
        seed: int,
    ):
        self._target, self._strategy = target, strategy
        self._chance = Random(f"{seed}/{target.mutant.id}")
        self._seeds = starts.varied(recording.reaching(target))
        others = recording.sample
        own = [each for each, origin in [*self._seeds, *others] if origin != "inner"]
        self._tests_use = set[str]().union(*(each.private_names for each in own))
        spellings = Spellings([each for each, origin in [*self._seeds, *others] if origin == "test"], hints)
        known = [each for each, _ in self._seeds]
        self._variation = Variation(
            self._chance, target, hints, recording, probes.checkout, known, [one for one, _ in others]
        )
        #: Of the environment, which the mutant's code reads.
        self.variables = self._variation.variables
        self._examples = list(self._variation.inventor.examples())
        self._naturalness = Naturalness(target, hints, [*own, *self._examples])
        self._pools, self._seen = Pools(self._chance), set[str]()
        self._approaches = Pools(self._chance)
        self._made_up = self._invented(_MADE_UP_SEEDS)
        first = [*known, *self._examples, *(each.parsed for each in self._made_up)]
        self.imports = sorted(self._variation.imports.union(*(each.script.imports for each in first)))
        self._way, self._attempts = Way.AS_TESTS_DO, Attempts(target, probes)
        self._ready: list[Parent] = []
        self._awkward: list[_Kept] = []
        self._reaching_starts: list[Parent] = []
        #: The first input that only the mutant did not finish. With more time it may.
        self._cut_short: Parent | None = None
        self._must_reach = False
        self.tried = self.reached = 0
        #: Of those that reach it: the ones that change its route or private state, and its behaviour.
        self.infected = self.differing = 0
        self.troubles = self._attempts.troubles
        self._examiner = Examiner(probes, self._naturalness, spellings, Usual(own), self.troubles)

    @property
    def reaching(self) -> int:
        """Any input may meet what ran on import."""
        return self.tried if self._target.is_anywhere else self.reached

    def exposures(self, seconds: float, most_varied: int | None = None) -> Iterator[Exposure]:
        """Natural ones as they are found, and at the end the best of the others."""
        self._deadline, given = time.monotonic() + seconds, set[str]()
        waiting = self._starting_points(seconds * _SURVEY_SHARE)
        while (left := self._deadline - time.monotonic()) > 0:
            if most_varied and self.reaching - len(self._reaching_starts) >= most_varied:
                break
            way = self._way
            inputs = [each for each in waiting if each.way <= way] or self._ready or self._next_inputs()
            waiting = [each for each in waiting if each.way > way]
            if not inputs and way == max(Way):
                break
            tried = self.tried
            differing = self._try(inputs, min(left, seconds * _BATCH_SHARE))
            if not self._pools and self.tried > tried:
                waiting[:0] = inputs[self.tried - tried :]
            for parent, hinted in differing:
                if self._must_reach and not parent.reaches:
                    continue
                paused, exposure = time.monotonic(), self._natural(parent, hinted)
                if exposure and exposure.parsed.script.body not in given:
                    given.add(exposure.parsed.script.body)
                    yield exposure
                    self._deadline += time.monotonic() - paused
                    # Its test did not hold. An address differs between the sides, even with no mutant.
                    can_reach = bool(self._reaching_starts) and not self._target.is_anywhere
                    self._must_reach |= can_reach and not parent.reaches
                if time.monotonic() > self._deadline:
                    break
            if way < max(Way):
                share, count = _WAY_OPENS_AT[Way(way + 1)]
                is_due = not (inputs and self._pools) or 1 - left / seconds > share or self.tried > count
                self._way = Way(way + is_due)
            elif self._awkward:
                break
        best = min((each.way for each in self._reaching_starts), default=None)
        self._attempts.settle_chance([one.parsed.script for one in self._reaching_starts if one.way == best])
        if 2 * self._attempts.unsteady > self.reached:
            self.troubles["unsteady"] += self._attempts.unsteady
        if (slow := self._cut_short) and (late := self._examiner.alone(slow.parsed, slow)):
            self._awkward.insert(
                0 if late.is_natural else _MOST_AWKWARD, _Kept((False, False, 0), late, slow)
            )
        is_chancy = any(self.troubles[each] for each in ("random", "clock", "unsteady"))
        for kept in self._awkward:
            exposure = self._settled(kept.exposure, kept.parent)
            # All that is left of a random function is how it refuses bad input.
            if exposure and not (is_chancy and any(map(stops, exposure.original.facts))):
                yield exposure

    def _natural(self, parent: Parent, hinted: Difference) -> Exposure | None:
        """An exposure that is not natural is kept for the end, if it is among the best."""
        is_outranked = len(self._awkward) == _MOST_AWKWARD and _rank(parent, hinted) >= self._awkward[-1].rank
        if is_outranked and not self._may_be_natural(parent, hinted):
            return None
        # In a batch, what earlier inputs left behind may have made the difference.
        exposure = self._examiner.alone(parent.parsed, parent)
        if exposure and exposure.is_natural:
            exposure = self._settled(exposure, parent)
        if exposure and not exposure.is_natural:
            kept = _Kept(_rank(parent, exposure.difference), exposure, parent)
            self._awkward = sorted([*self._awkward, kept])[:_MOST_AWKWARD]
            return None
        return exposure

    def _settled(self, exposure: Exposure, parent: Parent) -> Exposure | None:
        self._strategy.killed(points_of([exposure.parsed.script])[0])
        return self._examiner.settled(exposure, parent, self._attempts.patience.seconds)

    def _may_be_natural(self, parent: Parent, found: Difference) -> bool:
        return parent.way != Way.BY_A_PRIVATE_NAME and not self._naturalness.contrivances(
            parent.parsed, found
        )

    def _starting_points(self, seconds: float) -> list[Parent]:
        """A whole test is cut into its statements that reach the mutant, each with what it needs."""
        whole = [*self._examples, *(each for each, origin in self._seeds if origin == "test")]
        surveyed = zip(whole, self._attempts.survey([each.script for each in whole], seconds), strict=False)
        pieces = [starts.pieces(test, original, self._target.is_anywhere) for test, original in surveyed]
        cut = list(islice(filter(None, chain.from_iterable(zip_longest(*pieces))), starts.MOST_SEEDS))
        calls = [each for each, origin in self._seeds if origin == "call"]
        own = [*map(parsed, [*cut, *(each.only(len(each.statements) - 1) for each in calls)]), *calls]
        inner = [
            self._parent(each, Way.BY_A_PUBLIC_NAME) for each, origin in self._seeds if origin == "inner"
        ]
        found = {each.parsed.script.body: each for each in [*inner, *self._made_up]}
        defaults = self._target.words if self._target.default_of else ()
        bare = (parsed(one) for each in own if each for one in starts.without_keywords(each, defaults))
        found |= {each.script.body: self._parent(each, Way.AS_TESTS_DO) for each in bare if each}
        found |= {each.script.body: self._parent(each, Way.AS_TESTS_DO, is_seed=True) for each in own if each}
        for parent in found.values():
            parent.is_start = True
            # The tests' own inputs are the ones that killed the other mutants of this code.
            if parent.is_seed:
                self._strategy.killed(points_of([parent.parsed.script])[0])
        return sorted(found.values(), key=lambda parent: (not parent.is_seed, parent.oddness))

    def _parent(self, script: Parsed, way: Way, is_seed: bool = False) -> Parent:
        self._seen.add(script.script.body)
        is_private = script.private_names - (self._tests_use if way is Way.AS_TESTS_DO else set())
        return Parent(script, is_seed=is_seed, way=Way.BY_A_PRIVATE_NAME if is_private else way)

    def _invented(self, count: int) -> list[Parent]:
        made = (self._variation.from_signature() for _ in range(count))
        fresh = (parsed(each) for each in made if each and each.body not in self._seen)
        return [self._parent(each, Way.BY_A_PUBLIC_NAME) for each in fresh if each]

    def _next_inputs(self) -> list[Parent]:
        chosen = []
        if self._way > Way.AS_TESTS_DO and (self._pools or self.tried < _MOST_MADE_UP):
            invented = self._invented(_BATCH // 20 if self._pools else _BATCH)
            chosen = [each for each in invented if each.way <= self._way]
        wanted = self._strategy.candidates
        stride = min(_NEW_CANDIDATES, wanted)
        fresh = dict(islice(self._candidates(stride), stride * _BATCH + wanted))
        scripts = list(fresh)
        points, offered = points_of(scripts), list(range(min(wanted, len(scripts))))
        for following in range(wanted, len(scripts) + wanted, stride):
            if not offered:
                break
            index = offered.pop(self._strategy.choose(np.take(points, offered, axis=0)))
            self._strategy.tried(points[index])
            offered = [*offered, *range(following, min(following + stride, len(scripts)))][-wanted:]
            if script := parsed(scripts[index]):
                parent, role = fresh[scripts[index]]
                chosen.append(child := self._parent(script, parent.way))
                child.stops_a_clock = parent.stops_a_clock
                child.edits, child.made_by = parent.edits + 1, (role, parent.sight) if role else None
        return chosen

    def _candidates(self, for_each_input: int) -> Iterator[tuple[Script, tuple[Parent, str | None]]]:
        """Each with its parent, and the role of the value that was changed."""
        pools = self._pools if self._pools or self.tried > _MOST_APPROACHES else self._approaches
        count, seconds = 0, 0.0
        for _ in range(10 * _BATCH if pools else 0):
            if seconds > _BATCH_SECONDS * for_each_input and count > _FEWEST_IN_A_BATCH * for_each_input:
                break
            parent = pools.pick()
            script, role = self._variation.of(parent), self._variation.influence.take_latest()
            if script and script.body not in self._seen:
                count, seconds = count + 1, seconds + parent.seconds
                yield script, (parent, role)

    def _prepare(self) -> None:
        self._ready = self._next_inputs()

    def _try(self, inputs: Sequence[Parent], seconds: float) -> list[tuple[Parent, Difference]]:
        """Gives those that differ, the most promising first."""
        self._ready, differing = [], []
        # The next inputs are made while these run.
        meanwhile = self._prepare if self._pools else None
        pairs = self._attempts.run(
            [each.parsed.script for each in inputs], time.monotonic() + seconds, meanwhile
        )
        self.tried += len(pairs)
        self._stop_clocks(inputs, pairs)
        for parent, (original, mutant) in zip(inputs, pairs, strict=False):
            if parent.is_start and original.reached:
                self._reaching_starts.append(parent)
            self.troubles["one-sided"] += {original.trouble, mutant.trouble} == {"effects", None}
            self.troubles["lacking"] += original.trouble == "package" and not mutant.trouble
            is_usable = is_valid(original, parent.is_seed)
            if parent.made_by:
                role, sight = parent.made_by
                had_an_effect = is_usable and bool(original.reached) and original.sight != sight
                self._variation.influence.learn(role, had_an_effect)
            if not is_usable:
                continue
            if mutant.trouble == "slow":
                self._cut_short = self._cut_short or parent
            parent.reaches = bool(original.reached)
            if found := difference(original, mutant) if parent.reaches or not self._must_reach else None:
                differing.append((parent, found))
            self.troubles["path"] += not found and differs_in_a_path(original, mutant)
            self.reached += bool(original.reached or found)
            if original.reached or found or (self._target.is_anywhere and parent.parsed.script.imports):
                is_infected = (original.hidden, original.route) != (mutant.hidden, mutant.route)
                self._pools.keep(parent, original, mutant, is_infected or bool(found))
                self.infected += is_infected or bool(found)
                self.differing += bool(found)
            elif original.route and not self._pools:
                self._approaches.keep(parent, original, mutant, is_infected=False)
        differing.sort(key=lambda each: (not self._may_be_natural(*each), each[0].oddness))
        return differing

    def _stop_clocks(self, inputs: Sequence[Parent], pairs: Sequence[Pair]) -> None:
        """An input that reads one is tried next with it stopped. Only a careful run shows that."""
        tried = [(parent, original) for parent, (original, _) in zip(inputs, pairs, strict=False)]
        firsts = [parent for parent, original in tried if parent.is_start and original.reached][:SAMPLE]
        if firsts and not self._reaching_starts:
            watched = self._attempts.watch([each.parsed.script for each in firsts], _BATCH_SECONDS)
            tried += zip(firsts, watched, strict=False)
        for parent, original in tried:
            script = original.clocks and clocks.stopped(parent.parsed, original.clocks)
            if script and script.body not in self._seen and (again := parsed(script)):
                self._seen.add(script.body)
                self._ready.insert(0, replace(parent, parsed=again, stops_a_clock=True))


def _rank(parent: Parent, found: Difference) -> tuple[bool, bool, int]:
    is_private, length = parent.oddness
    return is_private, found.is_weak, length
