"""Compares what an input does to the original and to the mutant, and picks the best thing to assert."""

import ast
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mutweb_contract.probe_messages import PRINTED, RAISED, WORKING, Fact, Observation

#: Far wider than `pytest.approx`, so that a test which passes here passes on other hardware.
_RELATIVE, _ABSOLUTE = 1e-4, 1e-9
#: Rounding leaves nothing this small, so such a number is meant, and has no absolute tolerance.
TINY = 1e-25
_HOP = re.compile(
    r"\.(?!(?:name|shape|real|imag|grad|weight|bias|objects|outbox|content|context|context_data|fields)\b)[a-z]\w*\b(?!\()"
)
#: A float that was written out in full, whose last digits are rounding.
LONG_FLOAT = re.compile(r"(?<![\w.])(-?\d+\.\d{12,}(?:e[-+]\d+)?)")
_RELATIVE_IN_TEXT = 1e-9
_PLACE = re.compile(r"\[\d+\]")
#: An expression that tells of a value as a whole: its length, its class or itself.
_WHOLE = re.compile(r"len\((.*)\)|type\((.*)\)\.__name__|(.*)", re.DOTALL)
_WHATEVER_IS_DRAWN = re.compile(r"\.(shape|dtype\)|requires_grad|state_dict\(\)\))$")
#: The kinds of fact that give a value.
EQUALITIES = ("equals", "near", "rounded")
#: A module and the name of one of its exceptions or warnings.
EXCEPTION = re.compile(r"[\w.]+:\w+")
_RAISING = ("raises", "fails")
#: The kinds of fact that the engine picks from a long value.
PICKED = ("holds", "omits")
NO_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError)
#: Where no `raise` of the project made one of these, the input was bad. A failed lookup is behaviour.
_ACCIDENT = re.compile(
    r"builtins:(?!(KeyError|IndexError|StopIteration|ValueError|Unicode..codeError)$)"
    r"|django\.(db\.(utils|transaction)|urls\.exceptions|core\.cache|utils\.connection)"
    r"|django\.[\w.]+:(TemplateDoesNotExist|FieldError|FieldDoesNotExist|ImproperlyConfigured)$"
)


@dataclass(frozen=True)
class Difference:
    #: What holds for the original. With none, the step only runs without an error.
    original: Fact | None
    #: What the mutant gives in its place, if anything.
    mutant: Fact | None
    step: int

    @property
    def is_between_errors(self) -> bool:
        """Both refuse the input, each in its own way."""
        return all(fact and fact.kind in _RAISING for fact in (self.original, self.mutant))

    @property
    def is_weak(self) -> bool:
        """Few would want a test of it: it is of a message, a repr, silence, a detail, or a stray error."""
        fact = self.original
        if fact is None:
            return False
        is_stray = fact.kind == "fails" and (self.mutant is None or self.mutant.kind in _RAISING)
        return (
            is_stray
            or (fact.about == "callable({})" and not (self.mutant and self.mutant.kind in _RAISING))
            or fact.kind == "says"
            or fact[2:] == ("prints", "''")
            or "repr(" in fact.about
            or (fact.about.endswith(".__name__") and fact.about.startswith(("type({}.", "type({}[")))
            or (RAISED in fact.about and " " in fact.value)
            or (fact.about.endswith(".__doc__") and fact.value == "None")
            or len(_PLACE.findall(fact.about)) > 1
            or len(_HOP.findall(fact.about)) > (0 if fact.about.startswith("len(") else 1)
        )


def is_valid(original: Observation, is_seed: bool) -> bool:
    """Whether the project takes the input, or refuses it on purpose. A test's own is valid as it is."""
    return not original.trouble and not any(
        fact.value == "builtins:NameError" or not is_seed for fact in accidents(original)
    )


def accidents(original: Observation) -> Iterator[Fact]:
    failures = (fact for fact in original.facts if fact.kind == "fails" and fact.about in WORKING)
    return (fact for fact in failures if _ACCIDENT.match(fact.value))


def differs_in_a_path(original: Observation, mutant: Observation) -> bool:
    """In text that holds the project's own path, which no test can assert."""
    ours, theirs = ([fact for fact in each.facts if fact.kind == "local"] for each in (original, mutant))
    return bool(ours) and ours != theirs and not mutant.trouble


def difference(original: Observation, mutant: Observation) -> Difference | None:
    if mutant.trouble or (original.facts, original.printing) == (mutant.facts, mutant.printing):
        return None
    return min(_differences(original, mutant), key=_awkwardness, default=None)


def _differences(original: Observation, mutant: Observation) -> Iterator[Difference]:
    ours, theirs = (
        {_subject(fact): fact for fact in each.facts if fact.kind != "local"} for each in (original, mutant)
    )
    raising = [{fact.step: fact for fact in each.facts if stops(fact)} for each in (original, mutant)]
    # After a step that raises on one side only, all else differs for that reason.
    last = min(raising[0].keys() ^ raising[1].keys(), default=math.inf)
    first_of_step: dict[int, Fact] = {}
    for fact in reversed(mutant.facts):
        if fact.kind != "local":
            first_of_step[fact.step] = fact
    # Any change in how much is drawn gives other values, though they may be no worse.
    is_reshuffled = any(mutant.drawn.get(name) != state for name, state in original.drawn.items())
    for subject, fact in ours.items():
        if is_reshuffled and fact.step != last and not _WHATEVER_IS_DRAWN.search(fact.about):
            continue
        other = theirs.get(subject) or _item_of(theirs, fact)
        if fact.step > last or (other and _same(fact, other)):
            continue
        if RAISED in fact.about and not other:
            continue
        if other or fact.step == last or fact.kind in ("prints", "warns", *PICKED):
            raised = raising[1].get(fact.step) if fact.step == last else None
            yield Difference(fact, other or raised, fact.step)
        elif fact.kind != "says":
            # The mutant's value is of another kind, or too long to have been written down.
            instead = first_of_step.get(fact.step) if fact.about == "{}" else None
            yield Difference(fact, instead, fact.step)
    for step in mutant.printing:
        if step < last and step not in original.printing:
            silence = Fact(step, "{}", "prints", "''")
            yield Difference(silence, theirs.get(_subject(silence)), step)
    if last in raising[1] and not any(fact.step == last for fact in ours.values()):
        yield Difference(None, raising[1][int(last)], int(last))


def _item_of(facts: Mapping[tuple[int, str, str], Fact], wanted: Fact) -> Fact | None:
    """One side's container may be written whole, and the other's item by item."""
    about, bracket, key = wanted.about.rpartition("[")
    if not (bracket and key.endswith("]") and (whole := facts.get((wanted.step, about, "")))):
        return None
    try:
        return wanted._replace(value=repr(ast.literal_eval(whole.value)[ast.literal_eval(key[:-1])]))
    except (*NO_LITERAL, LookupError):
        return None


def explanation(found: Difference, original: Observation, mutant: Observation) -> Fact | None:
    """Where the mutant's value lacks the asserted part, what has become of the nearest thing that held it."""
    part = found.original
    if found.mutant or not part or not is_a_value(part):
        return None
    unchanged = set(original.facts)
    wholes = {
        fact: _WHOLE.sub(r"\1\2\3", fact.about)
        for fact in mutant.facts
        if fact.step == part.step and is_a_value(fact) and fact not in unchanged
    }
    holders = (
        fact for fact in wholes if re.search(rf"(?<![\w.]){re.escape(wholes[fact])}(?!\w)", part.about)
    )
    return max(holders, key=lambda fact: (len(wholes[fact]), fact.about == wholes[fact]), default=None)


def is_a_value(fact: Fact) -> bool:
    return fact.kind in EQUALITIES and RAISED not in fact.about and not is_printed(fact)


def is_printed(fact: Fact) -> bool:
    return fact.kind == "prints" or fact.about == PRINTED


def says_little(fact: Fact) -> bool:
    """Nearly every tensor, module or response has such a value."""
    is_a_scalar = fact.about.endswith(".shape") and fact.value == "()"
    return is_a_scalar or fact.about.endswith(
        (".requires_grad", ".training", ".dtype)", ".cookies)", ".pk is None)", ".outbox)")
    )


def is_an_error(fact: Fact) -> bool:
    return fact.kind in _RAISING and bool(EXCEPTION.fullmatch(fact.value))


def stops(fact: Fact) -> bool:
    return fact.kind in _RAISING and fact.about == "{}"


def _subject(fact: Fact) -> tuple[int, str, str]:
    return fact.step, fact.about, fact.kind if fact.kind in ("says", "prints", "warns", *PICKED) else ""


def _awkwardness(found: Difference) -> tuple[bool, bool, bool, int]:
    fact = found.original
    is_accident = bool(fact and fact.kind == "fails" and _ACCIDENT.match(fact.value))
    # A length or a class says less than the value itself.
    length = (
        3 * len(fact.about) + len(fact.value) + 100 * fact.about.startswith(("len(", "type(")) if fact else 0
    )
    length += 100 * bool(fact and says_little(fact))
    length -= 50 * bool(fact and fact.about.endswith(".status_code"))
    is_vague = found.mutant is None and not (fact and fact.kind in PICKED)
    return found.is_weak, is_accident, is_vague, length


def _same(one: Fact, other: Fact) -> bool:
    if one.value == other.value or one.kind in (*_RAISING, "warns", "rounded") or other.kind in _RAISING:
        return one.value == other.value
    try:
        return are_close(ast.literal_eval(one.value), ast.literal_eval(other.value))
    except NO_LITERAL:
        return True


def are_close(one: Any, other: Any) -> bool:
    if isinstance(one, float) or isinstance(other, float):
        both = isinstance(one, int | float) and isinstance(other, int | float)
        floor = 0 if both and 0 < abs(one) < TINY else _ABSOLUTE
        return both and math.isclose(one, other, rel_tol=_RELATIVE, abs_tol=floor)
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(are_close(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and type(one) is type(other):
        return len(one) == len(other) and all(map(are_close, one, other))
    if isinstance(one, str) and isinstance(other, str) and LONG_FLOAT.search(one):
        ours, theirs = LONG_FLOAT.split(one), LONG_FLOAT.split(other)
        return ours[::2] == theirs[::2] and all(map(_same_but_for_rounding, ours[1::2], theirs[1::2]))
    return bool(one == other)


def _same_but_for_rounding(one: str, other: str) -> bool:
    """Digits that no float would print, such as a `Decimal`'s, are exact."""
    are_floats = all(repr(float(each)) == each for each in (one, other))
    return one == other or (are_floats and math.isclose(float(one), float(other), rel_tol=_RELATIVE_IN_TEXT))
