"""Confirms that an input exposes a mutant, and makes it simple enough for a test."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from operator import or_

from mutweb_contract.probe_messages import RAISED, Batch, Fact, Observation
from mutweb_engine.suggestions.differences import (
    EQUALITIES,
    NO_LITERAL,
    Difference,
    difference,
    explanation,
    is_printed,
    is_valid,
)
from mutweb_engine.suggestions.naturalness import Naturalness
from mutweb_engine.suggestions.parents import Parent, Way
from mutweb_engine.suggestions.probes import Pair, Probes
from mutweb_engine.suggestions.scripts import Parsed, imports_for, parsed
from mutweb_engine.suggestions.shrinking import simpler
from mutweb_engine.suggestions.spellings import Spellings
from mutweb_engine.suggestions.usual import Usual

#: One input may take this long.
SLOW_SECONDS = 1.0
_SHRINKING_ROUNDS, _SHRINKING_SECONDS, _STEPS_A_ROUND = 60, 2, 100
_MANY_STATEMENTS, _PRUNING_SECONDS = 8, 4
#: Two around midnight, and one for each hour of the day.
_FEWEST_SHAKES = 26
_VALUES = (*EQUALITIES, "holds")
_EXPECTED = ("raises", "fails", "warns")


@dataclass(frozen=True)
class Exposure:
    parsed: Parsed
    original: Observation
    difference: Difference
    is_private: bool
    #: Why only a caller who set out to find the difference would meet it.
    contrivances: frozenset[str] = frozenset()
    way: Way = Way.AS_TESTS_DO
    edits: int = 0
    #: What the mutant gives, where that has no counterpart of the asserted part.
    explanation: Fact | None = None

    @property
    def is_natural(self) -> bool:
        return not (self.is_private or self.contrivances or self.difference.is_weak)


class Examiner:
    def __init__(
        self,
        probes: Probes,
        naturalness: Naturalness,
        spellings: Spellings,
        usual: Usual,
        troubles: Counter[str],
    ) -> None:
        """What spoils an input is counted in `troubles`."""
        self._probes, self._naturalness, self._spellings = probes, naturalness, spellings
        self._usual, self._troubles = usual, troubles

    def alone(self, script: Parsed, parent: Parent) -> Exposure | None:
        """In processes that ran nothing before it."""
        if not (pair := self._probes.alone(script.script, SLOW_SECONDS)):
            return None
        self._troubles.update(filter(None, [pair[0].trouble]))
        if not (is_valid(pair[0], parent.is_seed) and (found := difference(*pair))):
            return None
        if found.original and self._is_merely_unseen(script, found, pair[0].imports):
            return self.alone(script, parent) if self._probes.overlook(found.original.about) else None
        is_private = parent.way == Way.BY_A_PRIVATE_NAME
        against = self._naturalness.contrivances(script, found, pair[0].facts)
        why = explanation(found, *pair)
        return Exposure(script, pair[0], found, is_private, against, parent.way, parent.edits, why)

    def _is_merely_unseen(self, script: Parsed, found: Difference, imports: Sequence[str]) -> bool:
        """The runner looks at only so many parts, and at others in an object of another class."""
        fact = found.original
        if found.mutant or not fact or fact.kind != "equals" or fact.about == "{}" or RAISED in fact.about:
            return False
        try:
            subject = script.subject_of(fact)
        except NO_LITERAL:  # Facts are untrusted.
            return False
        asking = script.of([*script.texts[: fact.step], subject], [*imports_for(subject), *imports])
        pair = self._probes.alone(asking, SLOW_SECONDS)
        step = min(fact.step, len(script.texts))
        return bool(pair and Fact(step, "{}", "equals", fact.value) in pair[1].facts)

    def settled(self, exposure: Exposure, parent: Parent, seconds_each: float) -> Exposure | None:
        """Shrunk, spelt as the tests would, and seen to do the same a second time."""
        if len(exposure.parsed.statements) >= _MANY_STATEMENTS:
            exposure = self._pruned(exposure, parent, seconds_each)
        stop = time.monotonic() + _SHRINKING_SECONDS
        for _ in range(_SHRINKING_ROUNDS):
            offered = islice(simpler(exposure.parsed, self._usual), _STEPS_A_ROUND)
            steps = [*filter(None, map(parsed, offered))]
            if not steps or (left := stop - time.monotonic()) < 0:
                break
            pairs = self._probes.run(Batch([each.script for each in steps], seconds_each, left))
            if not (smaller := self._first_to_hold(steps, pairs, exposure, parent)):
                break
            exposure = smaller
        exposure = self._respelt(exposure, parent)
        again = self._probes.alone(exposure.parsed.script, SLOW_SECONDS)
        if again:
            self._probes.compare_runs(exposure.original, again[0])
        if not again or _needed(again[0], exposure) != _needed(exposure.original, exposure):
            self._troubles["unsteady"] += 1
            return None
        if exposure.original.had_stand_ins and not self._holds_at_any_time(exposure):
            self._troubles["unsteady"] += 1
            return None
        return exposure

    def _holds_at_any_time(self, exposure: Exposure) -> bool:
        """And under other draws."""
        script, fact = exposure.parsed.script, exposure.difference.original
        place, is_asked = fact[:2] if fact else None, False
        # The rest of a page may well change, as its token against forgery does.
        if fact and fact.kind in _VALUES and not (is_printed(fact) or RAISED in fact.about):
            subject, before = exposure.parsed.subject_of(fact), exposure.parsed.texts[: fact.step]
            asking = f"{fact.value} in ({subject})" if fact.kind == "holds" else subject
            script = exposure.parsed.of([*before, asking], [*imports_for(asking), *exposure.original.imports])
            place, is_asked = (len(before), "{}"), True
        runs = self._probes.shaken(script, SLOW_SECONDS)
        if len(runs) < _FEWEST_SHAKES or any(seen.trouble for seen in runs):
            return False
        first, *others = (
            [each for each in seen.facts if each.kind in _EXPECTED or each[:2] == place] for seen in runs
        )
        is_answered = not is_asked or any(each[:2] == place for each in first)
        return is_answered and all(each == first for each in others)

    def _pruned(self, exposure: Exposure, parent: Parent, seconds_each: float) -> Exposure:
        """Without as many statements at once as can go. One at a time would take a long input too long."""
        stop = time.monotonic() + _PRUNING_SECONDS
        while True:
            script = exposure.parsed
            groups = sorted(map(script.needing, range(len(script.statements))), key=len, reverse=True)
            groups = [each for each in groups if len(each) < len(script.statements)]
            steps, pairs = self._run_without(script, groups, seconds_each, stop)
            idle = [each for each, pair in zip(groups, pairs, strict=False) if _still_exposes(pair, exposure)]
            most_first = [*dict.fromkeys(accumulate(map(frozenset, idle), or_))][::-1]
            most_first = [each for each in most_first if len(each) < len(script.statements)]
            steps, pairs = self._run_without(script, most_first, seconds_each, stop + _SHRINKING_SECONDS)
            if not (smaller := self._first_to_hold(steps, pairs, exposure, parent)):
                return exposure
            exposure = smaller

    def _run_without(
        self, script: Parsed, groups: Sequence[Collection[int]], seconds_each: float, stop: float
    ) -> tuple[list[Parsed], list[Pair]]:
        steps = [parsed(script.without(each)) or script for each in groups]
        left = stop - time.monotonic()
        batch = Batch([each.script for each in steps], seconds_each, left)
        return steps, self._probes.run(batch) if steps and left > 0 else []

    def _respelt(self, exposure: Exposure, parent: Parent) -> Exposure:
        for respell in (self._spellings.by_place, self._spellings.of):
            while (script := respell(exposure.parsed)) and (respelt := parsed(script)):
                other = self.alone(respelt, parent)
                if not (other and other.contrivances <= exposure.contrivances):
                    break
                exposure = other
        return exposure

    def _first_to_hold(
        self, steps: Sequence[Parsed], pairs: Sequence[Pair], exposure: Exposure, parent: Parent
    ) -> Exposure | None:
        """A smaller input can differ for another reason, as when a dropped name gives way to a random one."""
        for step, pair in zip(steps, pairs, strict=False):
            smaller = self.alone(step, parent) if _still_exposes(pair, exposure) else None
            is_as_natural = smaller and smaller.contrivances <= exposure.contrivances
            if smaller and is_as_natural and _needed(pair[0], smaller) == _needed(smaller.original, smaller):
                return smaller
        return None


def _needed(seen: Observation, exposure: Exposure) -> list[Fact]:
    """The facts that the exposure's test rests on."""
    asserted = exposure.difference.original
    return [each for each in seen.facts if not asserted or each == asserted or each.kind in _EXPECTED]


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
