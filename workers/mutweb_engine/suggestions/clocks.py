"""Steps that stop the clocks which an input reads, and move them on."""

import re
from collections.abc import Iterable
from random import Random

from mutweb_contract.probe_messages import STOPPED_CLOCK, Script
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.scripts import MOST_STATEMENTS, Parsed
from mutweb_engine.suggestions.surroundings import patched_first

#: Far enough from zero to be after 1970 in every time zone.
_SECONDS = 1_000_000


def stopped(script: Parsed, clocks: Iterable[str]) -> Script | None:
    """The `clocks` are dotted names, from an untrusted process. None if it stops them all already."""
    known = {found[1] for found in map(STOPPED_CLOCK.fullmatch, script.texts) if found}
    new = [each for each in clocks if each not in known and re.fullmatch(r"[\w.]+", each, re.ASCII)]
    patches = [_patch(each, _SECONDS * 10**9 if each.endswith("_ns") else float(_SECONDS)) for each in new]
    return patched_first(script, patches) if patches else None


def moved_on(script: Parsed, chance: Random, literals: Literals) -> Script:
    """Time passes before the last statement, which may also run once before that."""
    *before, last = script.texts
    clock, seconds = chance.choice(
        [found.groups() for found in map(STOPPED_CLOCK.fullmatch, before) if found]
    )
    if len(before) + 3 > MOST_STATEMENTS:
        raise LookupError
    span = abs(literals.integer())
    later = int(seconds) + span * 10**9 if seconds.isdigit() else float(seconds) + span
    return script.of([*before, *[last] * (chance.random() < 0.5), _patch(clock, later), last])


def _patch(clock: str, time: float) -> str:
    return f"monkeypatch.setattr({clock!r}, lambda: {time!r})"
