"""Carries each mutant's value along beside the real one, until it makes a difference or no longer does."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from sys import _getframe
from threading import get_ident
from types import FrameType
from typing import Any, NamedTuple

from mutweb_contract.messages import ENOUGH_TESTS, QUIET_EFFECTS, Effect
from mutweb_runner.infection.origins import UNSET, Origin
from mutweb_runner.infection.replaying import Replay, Unknown, is_empty, same
from mutweb_runner.infection.spots import Spot, name_of

#: Evaluations of one whole expression that are looked at in one test.
MOST_ROUNDS = 100
#: Past this many values in one test, each whole expression is looked at just once more.
_MANY_VALUES = 20_000


class _Shadow(NamedTuple):
    """A mutant's value in place of a real one."""

    mutant: int
    value: Any = None
    #: It has been through a variable or an attribute. Following it further predicted no better.
    was_stored: bool = False

    def read(self, _replay: Replay, _real: Any) -> Any:
        if self.value is UNSET:
            raise NameError
        return self.value


@dataclass
class _Round:
    """One evaluation of a whole expression."""

    values: dict[str, Any] = field(default_factory=dict)
    #: For each part that is not finished, its own parts that mutants would have changed.
    changed: dict[Spot, list[tuple[Spot, _Shadow]]] = field(default_factory=lambda: defaultdict(list))


class Follower:
    def __init__(self) -> None:
        self._spots: dict[str, Spot] = {}
        self._origins: dict[Spot, dict[int, Origin]] = defaultdict(dict)
        self._mutants_in: dict[Spot, list[int]] = defaultdict(list)
        #: By file and name, and then by mutant: the real value that was stored last, and the mutant's.
        self._stored: dict[tuple[str, str | None], dict[int, tuple[Any, _Shadow]]] = defaultdict(dict)
        self._tests: Counter[tuple[int, Effect]] = Counter()
        self._settled: set[int] = set()
        self._busy_threads: set[int] = set()
        self._begin_test()

    def watch(self, spots: Iterable[Spot], origins: dict[int, Origin]) -> None:
        self._spots |= {spot.key: spot for spot in spots}
        for mutant, origin in origins.items():
            self._origins[origin.spot][mutant] = origin
            self._mutants_in[origin.spot.whole].append(mutant)

    def note_loading(self, mutants: Iterable[int]) -> None:
        self._effects.update((mutant, "loaded") for mutant in mutants)

    def note(self, key: str, value: Any) -> Any:
        """Called with the value of each watched expression, which it hands on."""
        # Comparing values can run watched code.
        if key not in self._resting and (thread := get_ident()) not in self._busy_threads:
            self._busy_threads.add(thread)
            try:
                self._follow(self._spots[key], value, _getframe(1))
            except Exception:  # The test must not fail for it.
                pass
            finally:
                self._busy_threads.discard(thread)
        return value

    def take(self) -> list[tuple[int, Effect]]:
        """What was seen since the last call."""
        for unfinished in list(self._rounds.values()):
            for changes in list(unfinished.changed.values()):
                self._effects.update((shadow.mutant, "interrupted") for _, shadow in changes)
        effects = [each for each in list(self._effects) if self._tests[each] < ENOUGH_TESTS]
        self._tests.update(effects)
        self._settled.update(
            mutant
            for mutant, effect in effects
            if self._tests[mutant, effect] == ENOUGH_TESTS and effect not in QUIET_EFFECTS
        )
        self._begin_test()
        return effects

    def _begin_test(self) -> None:
        self._effects: set[tuple[int, Effect]] = set()
        self._rounds: dict[tuple[int, Spot], _Round] = defaultdict(_Round)
        self._rounds_done: Counter[Spot] = Counter()
        self._resting: set[str] = set()
        self._values_seen = 0

    def _follow(self, spot: Spot, value: Any, frame: FrameType) -> None:
        self._values_seen += 1
        now = self._rounds[id(frame), spot.whole]
        now.values[spot.key] = value
        if not spot.parent:
            self._end_round(spot, frame)
        file = frame.f_code.co_filename

        def carry(shadow: _Shadow, work_out: Callable[[Replay, Any], Any], **changed: Any) -> None:
            try:
                replay = Replay(frame, self._spots, changed, now.values)
                shadow = shadow._replace(value=work_out(replay, value))
                if same(shadow.value, value):
                    return
                if spot.parent:
                    now.changed[spot.parent].append((spot, shadow))
                elif effect := self._effect_of(spot, value, shadow, file):
                    self._effects.add((shadow.mutant, effect))
            except Unknown:
                self._effects.add((shadow.mutant, "unknown"))
            except Exception:
                self._effects.add((shadow.mutant, "raises"))

        for mutant, origin in self._origins.get(spot, {}).items():
            if mutant not in self._settled:
                carry(_Shadow(mutant), origin.instead)
                if origin.skips_a_call:
                    self._effects.add((mutant, "skips"))
        for real, shadow in list(self._stored.get((file, name_of(spot.node)), {}).values()):
            if real is value and shadow.mutant not in self._settled:
                carry(shadow, shadow.read)
        for part, shadow in now.changed.pop(spot, ()):
            carry(shadow, lambda replay, _: replay.value_of(spot.recipe), **{part.key: shadow.value})

    def _end_round(self, whole: Spot, frame: FrameType) -> None:
        del self._rounds[id(frame), whole]
        self._rounds_done[whole] += 1
        if self._rounds_done[whole] == 1:
            self._effects.update((mutant, "reached") for mutant in self._mutants_in.get(whole, ()))
        if self._rounds_done[whole] >= MOST_ROUNDS or self._values_seen > _MANY_VALUES:
            self._resting.update(part.key for part in whole.family())

    def _effect_of(self, whole: Spot, real: Any, shadow: _Shadow, file: str) -> Effect | None:
        if whole.effect == "branch":
            return None if bool(real) == bool(shadow.value) else "branch"
        if whole.stored_as and not shadow.was_stored:
            for name in whole.stored_as:
                self._stored[file, name][shadow.mutant] = real, shadow._replace(was_stored=True)
            return "stored"
        return "slight" if is_empty(real) and is_empty(shadow.value) else whole.effect
