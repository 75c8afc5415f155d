"""Carries each mutant's value along beside the real one, until it makes a difference or no longer does."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from sys import _getframe
from threading import get_ident
from time import thread_time
from types import FrameType
from typing import Any, NamedTuple

from mutweb_contract.messages import ENOUGH_TESTS, QUIET_EFFECTS, Effect
from mutweb_runner.infection.origins import UNSET, Origin
from mutweb_runner.infection.replaying import Replay, Unknown, is_empty, is_large, same
from mutweb_runner.infection.spots import Spot, name_of, reading_of

#: Evaluations of one whole expression that are looked at in one test.
MOST_ROUNDS = 100
#: Of following, in one test. Past the first, each whole expression is looked at just once more.
_AMPLE_SECONDS, _MOST_SECONDS = 0.2, 0.6
# Held in a tuple, where tools that freeze time do not look for clocks to replace.
_CLOCK = (thread_time,)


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


#: A mutant, how its value follows from the real one, and the parts that it has changed so far.
_Departure = tuple[_Shadow, Callable[[Replay, Any], Any], dict[str, Any]]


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
        self._origins_in: dict[Spot, dict[int, Origin]] = defaultdict(dict)
        #: By file and name, and then by mutant: the real value that was stored last, and the mutant's.
        self._stored: dict[tuple[str, str | None], dict[int, tuple[Any, _Shadow]]] = defaultdict(dict)
        self._tests: Counter[tuple[int, Effect]] = Counter()
        self._settled: set[int] = set()
        #: The threads that are following a value, and since when.
        self._busy: dict[int, float] = {}
        self._begin_test()

    def watch(self, spots: Iterable[Spot], origins: dict[int, Origin]) -> None:
        self._spots |= {spot.key: spot for spot in spots}
        for mutant, origin in origins.items():
            self._origins[origin.spot][mutant] = self._origins_in[origin.spot.whole][mutant] = origin

    def note_loading(self, mutants: Iterable[int]) -> None:
        self._report(mutants, "loaded")

    def enter(self, key: str) -> str:
        """Called before each watched whole expression, with its key, which it hands on."""
        if key not in self._resting:
            self._unnoticed(self._begin_round, key, _getframe(1))
        return key

    def note(self, key: str, value: Any) -> Any:
        """Called with the value of each watched expression, which it hands on."""
        if key not in self._resting:
            self._unnoticed(self._follow, key, _getframe(1), value)
        return value

    def take(self) -> list[tuple[int, Effect]]:
        """What was seen since the last call."""
        for (_, whole), unfinished in list(self._rounds.items()):
            self._interrupt(whole, unfinished)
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
        self._rounds: dict[tuple[int, Spot], _Round] = {}
        self._rounds_begun: Counter[Spot] = Counter()
        self._resting: set[str] = set()
        self._seconds = 0.0

    def _unnoticed(self, work: Callable[..., None], key: str, *arguments: Any) -> None:
        # Comparing values can run watched code.
        if (thread := get_ident()) in self._busy:
            return
        self._busy[thread] = _CLOCK[0]()
        try:
            work(self._spots[key], *arguments)
        except Exception:  # The test must not fail for it.
            pass
        finally:
            self._seconds += _CLOCK[0]() - self._busy.pop(thread)

    def _begin_round(self, whole: Spot, frame: FrameType) -> None:
        if unfinished := self._rounds.pop((id(frame), whole), None):
            self._interrupt(whole, unfinished)
        allowed = MOST_ROUNDS if self._seconds < _AMPLE_SECONDS else self._seconds < _MOST_SECONDS
        if self._rounds_begun[whole] < allowed:
            self._rounds_begun[whole] += 1
            self._rounds[id(frame), whole] = _Round()
        else:
            self._resting.update(part.key for part in whole.family())
            self._report(self._origins_in[whole], "unwatched")

    def _interrupt(self, whole: Spot, round_: _Round) -> None:
        for mutant, origin in self._origins_in[whole].items():
            has_begun = any(part.key in round_.values for part in origin.spot.family())
            if has_begun and origin.spot.key not in round_.values:  # What raised is what it changes.
                self._effects.add((mutant, "unknown"))
        for changes in list(round_.changed.values()):
            self._report((shadow.mutant for _, shadow in changes), "interrupted")

    def _report(self, mutants: Iterable[int], effect: Effect) -> None:
        self._effects.update((mutant, effect) for mutant in mutants)

    def _follow(self, spot: Spot, frame: FrameType, value: Any) -> None:
        now, file = self._rounds[id(frame), spot.whole], frame.f_code.co_filename
        now.values[spot.key] = value
        if not spot.parent:
            del self._rounds[id(frame), spot]
            if self._rounds_begun[spot] == 1:
                self._report(self._origins_in[spot], "reached")
        for shadow, work_out, changed in self._departures(spot, value, now, file):
            if shadow.mutant not in self._settled:
                replay = Replay(frame, self._spots, changed, now.values)
                if effect := self._carry(shadow, partial(work_out, replay, value), spot, now, file):
                    self._effects.add((shadow.mutant, effect))
        if spot.augments and (file, name_of(spot.augments)) in self._stored:
            before = Replay(frame, self._spots).value_of(reading_of(spot.augments))
            self._report((shadow.mutant for shadow in self._shadows_of(file, spot.augments, before)), "value")

    def _departures(self, spot: Spot, value: Any, now: _Round, file: str) -> Iterator[_Departure]:
        """The mutants that begin at this spot, that changed what it reads, or that changed a part of it."""
        for mutant, origin in self._origins.get(spot, {}).items():
            yield _Shadow(mutant), origin.instead, {}
            if origin.skips_a_call:
                self._effects.add((mutant, "skips"))
        for shadow in self._shadows_of(file, spot.node, value):
            yield shadow, shadow.read, {}
        for part, shadow in now.changed.pop(spot, ()):
            yield shadow, lambda replay, _: replay.value_of(spot.recipe), {part.key: shadow.value}

    def _carry(
        self, shadow: _Shadow, work_out: Callable[[], Any], spot: Spot, now: _Round, file: str
    ) -> Effect | None:
        """None where the mutant's value is the real one, or is handed on to the expression around."""
        real = now.values[spot.key]
        if self._seconds + _CLOCK[0]() - self._busy[get_ident()] > _MOST_SECONDS:
            return "unwatched"
        if is_large(real):
            return "unknown"
        try:
            shadow = shadow._replace(value=work_out())
            if same(shadow.value, real):
                return None
            if is_large(shadow.value):
                return "unknown"
            if not spot.parent:
                return self._effect_of(spot, real, shadow, file)
        except Unknown:
            return "unknown"
        except (Exception, SystemExit):
            return "raises"
        now.changed[spot.parent].append((spot, shadow))
        return None

    def _shadows_of(self, file: str, read: ast.expr, value: Any) -> list[_Shadow]:
        stored = list(self._stored.get((file, name_of(read)), {}).values())
        return [shadow for real, shadow in stored if real is value]

    def _effect_of(self, whole: Spot, real: Any, shadow: _Shadow, file: str) -> Effect | None:
        if whole.effect == "branch":
            return None if bool(real) == bool(shadow.value) else "branch"
        if whole.stored_as and not shadow.was_stored:
            for name in whole.stored_as:
                self._stored[file, name][shadow.mutant] = real, shadow._replace(was_stored=True)
            return "stored"
        return "slight" if is_empty(real) and is_empty(shadow.value) else whole.effect
