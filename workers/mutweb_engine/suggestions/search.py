"""The search for an input on which one mutant differs from the original."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from random import Random

from mutweb_contract.probe_messages import Batch, Observation, Script, Seed
from mutweb_engine.suggestions.differences import Difference, difference, is_valid
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.probes import Pair, Probes
from mutweb_engine.suggestions.scripts import Parsed, parsed, points_of
from mutweb_engine.suggestions.seeds import Recording
from mutweb_engine.suggestions.shrinking import simpler
from mutweb_engine.suggestions.strategies import CANDIDATES, Strategy
from mutweb_engine.suggestions.target import Target
from mutweb_engine.suggestions.variation import Parent, Variation, Way

#: One input may take this long.
SLOW_SECONDS = 1.0
_MOST_SEEDS, _MADE_UP_SEEDS, _MOST_PARENTS, _BATCH = 90, 30, 300, 100
_SHRINKING_ROUNDS, _SHRINKING_SECONDS = 30, 2
_ODD = re.compile(r"[(,=\[] ?(?:-\d|''|\[\]|\{\}|None)")
#: Each further way opens after this share of the time or this many inputs, or once no better one reaches it.
_WAY_OPENS_AT = {Way.BY_A_PUBLIC_NAME: (0.25, 300), Way.BY_A_PRIVATE_NAME: (0.85, 2000)}
_OF_THE_MUTANT = {"slow": "endless", "effects": "effects"}


@dataclass(frozen=True)
class Exposure:
    parsed: Parsed
    original: Observation
    difference: Difference
    is_private: bool

    @property
    def is_natural(self) -> bool:
        return not (self.is_private or self.difference.is_weak)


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
        self._target, self._probes, self._strategy = target, probes, strategy
        self._chance = Random(f"{seed}/{target.mutant.id}")
        self._seeds = _varied(recording.reaching(target))
        self._tests_use = set[str]().union(
            *(each.private_names for each, origin in self._seeds if origin != "inner")
        )
        others = [each for each, _ in _varied(recording.seeds)]
        known = [each for each, _ in self._seeds]
        self._variation = Variation(self._chance, target, hints, recording.modules, known, others)
        self._made_up = [*filter(None, (self._variation.from_signature() for _ in range(_MADE_UP_SEEDS)))]
        self.imports = sorted(
            {each for one in [*(s.script for s in known), *self._made_up] for each in one.imports}
        )
        #: Those that reach the mutant: by way, and by whether they change its route or its private state.
        self._pools: dict[tuple[Way, bool], list[Parent]] = {}
        self._routes: set[tuple[int, bool, Way]] = set()
        self._seen: set[str] = set()
        self._seconds_each = SLOW_SECONDS
        self.tried = self.reached = 0
        #: What spoilt inputs, with "endless" for those that only the mutant did not finish.
        self.troubles: Counter[str] = Counter()

    def exposures(self, seconds: float) -> Iterator[Exposure]:
        """Natural ones as they are found, and at the end the first of the others."""
        self._deadline, awkward = time.monotonic() + seconds, None
        waiting, way = self._starting_points(), Way.AS_TESTS_DO
        while (left := self._deadline - time.monotonic()) > 0:
            inputs = [each for each in waiting if each.way <= way] or self._next_inputs()
            waiting = [each for each in waiting if each.way > way]
            if not inputs and way == max(Way):
                break
            for parent, hinted in sorted(self._try(inputs), key=lambda each: _oddness(each[0])):
                if awkward and (parent.way == Way.BY_A_PRIVATE_NAME or hinted.is_weak):
                    continue
                paused, exposure = time.monotonic(), self._confirmed(parent)
                if exposure and exposure.is_natural:
                    yield exposure
                    self._deadline += time.monotonic() - paused
                else:
                    awkward = awkward or exposure
                if time.monotonic() > self._deadline:
                    break
            if way < max(Way):
                share, count = _WAY_OPENS_AT[Way(way + 1)]
                way = Way(way + (not inputs or 1 - left / seconds > share or self.tried > count))
            elif awkward:
                break
        # All that is left of a random function is how it refuses bad input.
        if awkward and not (self.troubles["random"] or self.troubles["clock"]):
            yield awkward

    def _starting_points(self) -> list[Parent]:
        """A whole test is cut into its statements that reach the mutant, each with what it needs."""
        whole = [each for each, origin in self._seeds if origin == "test"]
        pairs = self._run([each.script for each in whole])
        pieces = [
            [parsed(each) for each in _pieces(test, original, self._target.is_anywhere)]
            for test, (original, _) in zip(whole, pairs, strict=False)
        ]
        own = [*chain.from_iterable(zip_longest(*pieces))][:_MOST_SEEDS]
        own += [each for each, origin in self._seeds if origin == "call"]
        others = [*(each for each, origin in self._seeds if origin == "inner"), *map(parsed, self._made_up)]
        found = {each.script.body: self._parent(each, Way.BY_A_PUBLIC_NAME) for each in others if each}
        found |= {each.script.body: self._parent(each, Way.AS_TESTS_DO, is_seed=True) for each in own if each}
        for parent in found.values():
            parent.is_start = True
            # The tests' own inputs are the ones that killed the other mutants of this code.
            if parent.is_seed:
                self._strategy.killed(points_of([parent.parsed.script])[0])
        return sorted(found.values(), key=lambda parent: not parent.is_seed)

    def _parent(self, script: Parsed, way: Way, is_seed: bool = False) -> Parent:
        self._seen.add(script.script.body)
        is_private = script.private_names - self._tests_use
        return Parent(script, is_seed=is_seed, way=Way.BY_A_PRIVATE_NAME if is_private else way)

    def _next_inputs(self) -> list[Parent]:
        pools = list(self._pools.values())
        chosen = []
        for _ in range(_BATCH if pools else 0):
            # A shorter one is quicker, and each of its values has more chance to be changed.
            parent = min(self._chance.choices(self._chance.choice(pools), k=2), key=_oddness)
            made = (self._variation.of(parent) for _ in range(2 * CANDIDATES))
            fresh = (each for each in made if each and each.body not in self._seen)
            if candidates := list(islice(fresh, self._strategy.candidates)):
                points = points_of(candidates)
                index = self._strategy.choose(points)
                self._strategy.tried(points[index])
                if script := parsed(candidates[index]):
                    chosen.append(self._parent(script, parent.way))
        return chosen

    def _run(self, scripts: Sequence[Script]) -> list[Pair]:
        """A slow input ends its batch, so the rest are sent again."""
        pairs: list[Pair] = []
        while len(pairs) < len(scripts) and (left := self._deadline - time.monotonic()) > 0:
            rest, target = list(scripts[len(pairs) :]), self._target
            if not (
                more := self._probes.run(
                    Batch(rest, self._seconds_each, left, target.path, sorted(target.lines))
                )
            ):
                break
            pairs += more
        self.troubles.update(
            one.trouble or _OF_THE_MUTANT[other.trouble or ""]
            for one, other in pairs
            if one.trouble or other.trouble in _OF_THE_MUTANT
        )
        return pairs

    def _try(self, inputs: Sequence[Parent]) -> Iterator[tuple[Parent, Difference]]:
        pairs, is_first = self._run([each.parsed.script for each in inputs]), not self.tried
        self.tried += len(pairs)
        for parent, (original, mutant) in zip(inputs, pairs, strict=False):
            if not is_valid(original, parent.is_seed):
                continue
            if found := difference(original, mutant):
                yield parent, found
            self.reached += bool(original.reached or found)
            if original.reached or found or self._target.is_anywhere:
                is_infected = bool(found) or (original.hidden, original.route) != (
                    mutant.hidden,
                    mutant.route,
                )
                self._keep(parent, original, is_infected, always=parent.is_start)
        if is_first and self._pools:
            slowest = max(original.seconds for original, _ in pairs if not original.trouble)
            self._seconds_each = min(max(10 * slowest, 0.05), SLOW_SECONDS)

    def _keep(self, parent: Parent, original: Observation, is_infected: bool, always: bool) -> None:
        parent.classes, route = original.classes, (original.route, is_infected, parent.way)
        # A few on known routes too, so that changes can add up.
        if always or route not in self._routes or self._chance.random() < 0.1:
            self._routes.add(route)
            pool = self._pools.setdefault((parent.way, is_infected), [])
            if len(pool) < _MOST_PARENTS:
                pool.append(parent)

    def _confirmed(self, parent: Parent) -> Exposure | None:
        """In a batch, what earlier inputs left behind may have made the difference."""
        if not (exposure := self._alone(parent.parsed, parent)):
            return None
        stop = time.monotonic() + _SHRINKING_SECONDS
        for _ in range(_SHRINKING_ROUNDS):
            steps = [*filter(None, map(parsed, islice(simpler(exposure.parsed), _BATCH)))]
            if not steps or (left := stop - time.monotonic()) < 0:
                break
            pairs = self._probes.run(Batch([each.script for each in steps], self._seconds_each, left))
            likely = (
                each for each, pair in zip(steps, pairs, strict=False) if _still_exposes(pair, exposure)
            )
            if not (smaller := next(filter(None, (self._alone(each, parent) for each in likely)), None)):
                break
            exposure = smaller
        self._strategy.killed(points_of([exposure.parsed.script])[0])
        again = self._probes.alone(exposure.parsed.script, SLOW_SECONDS)
        if not again or again[0].facts != exposure.original.facts:
            self.troubles["random"] += 1
            return None
        return exposure

    def _alone(self, script: Parsed, parent: Parent) -> Exposure | None:
        if not (pair := self._probes.alone(script.script, SLOW_SECONDS)):
            return None
        self.troubles.update(filter(None, [pair[0].trouble]))
        found = difference(*pair) if is_valid(pair[0], parent.is_seed) else None
        return Exposure(script, pair[0], found, parent.way == Way.BY_A_PRIVATE_NAME) if found else None


def _oddness(parent: Parent) -> tuple[bool, int]:
    """Short ones first, but a negative number or an empty value counts as long."""
    body = parent.parsed.script.body
    return parent.way == Way.BY_A_PRIVATE_NAME, len(body) + 15 * len(_ODD.findall(body))


def _still_exposes(pair: Pair, exposure: Exposure) -> bool:
    """In the same way, and with no new error."""
    found, before = difference(*pair), exposure.difference
    if not found or pair[0].trouble or (found.is_weak and not before.is_weak):
        return False
    errors = [
        {fact.value for fact in each.facts if fact.kind in ("raises", "fails")}
        for each in (pair[0], exposure.original)
    ]
    return errors[0] <= errors[1] and (found.original is not None or before.original is None)


def _pieces(test: Parsed, original: Observation, is_anywhere: bool) -> Iterator[Script]:
    last = len(test.statements) - 1
    unbound = {fact.step for fact in original.facts if fact.value == "builtins:NameError"}
    for step in dict.fromkeys(
        [last] if is_anywhere else (min(max(step, 0), last) for step in original.reached)
    ):
        yield test.around(step, without=unbound)


def _varied(seeds: Sequence[Seed]) -> list[tuple[Parsed, str]]:
    """As many of each origin, spread over the tests."""
    found = []
    for origin in ("test", "call", "inner"):
        scripts = list({seed.script.body: seed.script for seed in seeds if seed.origin == origin}.values())
        spread = scripts[:: len(scripts) // (_MOST_SEEDS // 2) + 1]
        found += [(each.with_needed_imports(), origin) for each in map(parsed, spread) if each]
    return found
