"""Whether a real caller would meet a difference, or only one who set out to find it."""

import re
from collections.abc import Sequence

from mutweb_contract.probe_messages import Fact
from mutweb_engine.suggestions.argument_types import ArgumentTypes
from mutweb_engine.suggestions.differences import Difference
from mutweb_engine.suggestions.hints import Hints, last_name
from mutweb_engine.suggestions.literals import is_a_path
from mutweb_engine.suggestions.scripts import Parsed
from mutweb_engine.suggestions.target import Target

#: What the `string` operator puts in.
MARK = "XX"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_ATTRIBUTE = re.compile(r"\.([A-Za-z]\w*)\b(?!\()")
_LARGE, _LONG, _WORDS_OF_PROSE = 1e9, 100, 4


class Naturalness:
    def __init__(self, target: Target, hints: Hints, seeds: Sequence[Parsed]) -> None:
        """The `seeds` are the tests' own inputs."""
        self._hints, self._default_of = hints, target.default_of
        self._own = target.mutant.scope.partition(".")[0]
        known = [*(value for seed in seeds for _, value in seed.literals), *target.constants]
        self._usual = {oddity for value in known for oddity in _oddities(value)}
        self._types = ArgumentTypes(hints, seeds, target.checked_types)
        self._called = {last_name(call) for seed in seeds for call in seed.calls}
        self._is_prose = target.mutant.operator == "string" and any(
            isinstance(each, str) and len(re.findall(r"[a-z]{2,} ", f"{each} ")) >= _WORDS_OF_PROSE
            for each in target.focus
        )

    def contrivances(self, script: Parsed, found: Difference, facts: Sequence[Fact] = ()) -> frozenset[str]:
        """What speaks against it. The `facts` are all that the original did."""
        against = {
            "weak": found.is_weak,
            "wording": self._is_prose and found.mutant is not None and MARK in found.mutant.value,
            "echo": echoes(found),
            "other-error": found.is_between_errors,
            "bookkeeping": self._is_in_bookkeeping(found),
            "deprecated": any(each.kind == "warns" and "Deprecat" in each.value for each in facts),
            "odd": any(_oddities(value) - self._usual for _, value in script.literals)
            or any(map(_is_an_empty_array, facts)),
            "private-default": bool(script.private_names)
            and self._default_of in [*map(last_name, script.calls)],
            "wrong-type": self._types.are_misused_by(script),
            "helper": self._calls_a_helper(script),
        }
        return frozenset(name for name, holds in against.items() if holds)

    def _calls_a_helper(self, script: Parsed) -> bool:
        imported = {each.rpartition(" ")[2] for each in script.script.imports}
        names = {last_name(call) for call in script.calls} | (imported & set(map(last_name, script.nodes)))
        return any(map(self._hints.is_internal, names - self._called)) or (
            self._hints.is_plumbing(self._own) and self._own in names
        )

    def _is_in_bookkeeping(self, found: Difference) -> bool:
        is_crash = found.mutant is not None and found.mutant.kind == "fails" and found.mutant.about == "{}"
        attributes = _ATTRIBUTE.findall(found.original.about) if found.original and not is_crash else []
        return any(map(self._hints.is_bookkeeping, attributes))


def echoes(found: Difference) -> bool:
    """The changed string comes out as it went in, so the test repeats a literal of the code."""
    ours, theirs = found.original, found.mutant
    if not (ours and theirs and MARK in theirs.value):
        return False
    return ours.kind == "holds" or theirs.value.replace(MARK, "") == ours.value


def _is_an_empty_array(fact: Fact) -> bool:
    return fact.about.endswith(".shape") and bool(re.search(r"\b0\b", fact.value))


def _oddities(value: object) -> set[str]:
    if isinstance(value, int | float):
        return {"large"} if abs(value) > _LARGE else set()
    if isinstance(value, list | tuple):
        return {"ragged"} if {isinstance(each, list | tuple) for each in value} == {True, False} else set()
    if is_a_path(value):  # A file that a test reads is likely to be.
        return {"long"}
    text = value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""
    found = {"marked": MARK in text, "long": len(text) > _LONG, "unprintable": _UNPRINTABLE.search(text)}
    return {name for name, holds in found.items() if holds}
