"""Finds a short part in which two long values differ, so that a test need not spell out the rest."""

import ast
import re
from typing import Any

from mutweb_contract.probe_messages import PRINTED, Fact, Observation
from mutweb_engine.suggestions.differences import LONG_FLOAT, NO_LITERAL, are_close
from mutweb_engine.suggestions.naturalness import MARK

_LONGEST_PART, _FEWEST_CHARACTERS = 120, 12
_WORD = re.compile(r"[^\s<>]+|.", re.DOTALL)

Parts = tuple[Fact, Fact | None]


def differs(original: Observation, mutant: Observation) -> bool:
    ours, theirs = _bulky(original), _counterparts(original, mutant)
    return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys())


def drop(seen: Observation) -> None:
    seen.facts = [fact for fact in seen.facts if fact.kind != "bulk"]


def parts(original: Observation, mutant: Observation) -> Parts | None:
    """Both must hold their values whole."""
    theirs = _counterparts(original, mutant)
    for key, fact in _bulky(original).items():
        if (other := theirs.get(key, fact)) != fact:
            try:
                found = _parts(fact, ast.literal_eval(fact.value), ast.literal_eval(other.value))
            except NO_LITERAL:
                continue
            if found and len(found[0].value) <= 2 * _LONGEST_PART:
                return found
    return None


def _bulky(seen: Observation) -> dict[tuple[int, str], Fact]:
    return {(fact.step, fact.about): fact for fact in seen.facts if fact.kind == "bulk"}


def _counterparts(original: Observation, mutant: Observation) -> dict[tuple[int, str], Fact]:
    """Where the original prints much, the mutant may print little or nothing."""
    silent = (step for step in original.printing if step not in mutant.printing)
    short = [*(each for each in mutant.facts if each.kind == "prints")]
    short += (Fact(step, PRINTED, "prints", "''") for step in silent)
    return {(fact.step, PRINTED): fact for fact in short} | _bulky(mutant)


def _parts(whole: Fact, ours: Any, theirs: Any) -> Parts | None:
    def holding(part: object) -> Fact:
        return whole._replace(kind="holds", value=repr(part))

    if type(ours) is not type(theirs) or are_close(ours, theirs):
        return None
    if isinstance(ours, str | bytes):
        if passages := _passages(ours, theirs):
            return holding(passages[0]), holding(passages[1]) if passages[1] else None
        # Other text that only grows is told by its length.
        added = _passages(theirs, ours) if whole.about == PRINTED else None
        if added and MARK not in added[0]:
            return whole._replace(kind="omits", value=repr(added[0])), None
        return None
    if isinstance(ours, set):
        lost = sorted(filter(_is_exact, ours - theirs), key=repr)
        return (holding(lost[0]), None) if lost else None
    if isinstance(ours, dict):
        if lost := [key for key in ours if key not in theirs and _is_exact(key)]:
            return holding(lost[0]), None
        key = next((key for key in ours if key in theirs and not are_close(ours[key], theirs[key])), None)
        return _of_item(whole, key, ours, theirs) if isinstance(key, str | int) else None
    shared = min(len(ours), len(theirs))
    at = next((at for at in range(shared) if not are_close(ours[at], theirs[at])), shared)
    if at < len(ours) and _is_exact(ours[at]) and ours[at] not in theirs:
        return holding(ours[at]), None
    return _of_item(whole, at, ours, theirs) if at < shared else None


def _is_exact(item: object) -> bool:
    """Short, and with no float, which another machine may round in another way."""
    if len(text := repr(item)) > _LONGEST_PART:
        return False
    return not any(
        isinstance(getattr(each, "value", 0), float | complex) for each in ast.walk(ast.parse(text))
    )


def _of_item(whole: Fact, key: str | int, ours: Any, theirs: Any) -> Parts | None:
    item, one, other = whole._replace(about=f"{whole.about}[{key!r}]"), ours[key], theirs[key]
    is_short = len(repr(one)) <= _LONGEST_PART
    if isinstance(one, list | tuple | dict | set) or not is_short:
        return _parts(item, one, other)
    item = item._replace(kind="near" if isinstance(one, float) else "equals")
    return item._replace(value=repr(one)), item._replace(value=repr(other)[: _LONGEST_PART * 2])


def _passages(ours: Any, theirs: Any) -> tuple[Any, Any] | None:
    """Whole words around the first difference, as few as the mutant's text lacks, and what it has there."""
    is_text = isinstance(ours, str)
    one, other = (each if is_text else each.decode("latin-1") for each in (ours, theirs))
    unequal = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    at = next(unequal, min(len(one), len(other)))
    before = _WORD.findall(one[max(at - _LONGEST_PART // 2, 0) : at])
    after, instead = (_WORD.findall(each[at : at + _LONGEST_PART // 2]) for each in (one, other))
    for count in range(1, max(len(before), len(after)) + 1):
        start = "".join(before[-count:])
        passage, counterpart = (start + "".join(each[:count]) for each in (after, instead))
        is_last = count == max(len(before), len(after))
        if passage not in other and (is_last or len(passage) >= _FEWEST_CHARACTERS):
            if passage.strip() not in other:
                passage, counterpart = passage.strip(), counterpart.strip()
            if LONG_FLOAT.search(passage):  # Its last digits may be others on another machine.
                return None
            found = passage, counterpart
            return found if is_text else (found[0].encode("latin-1"), found[1].encode("latin-1"))
    return None
