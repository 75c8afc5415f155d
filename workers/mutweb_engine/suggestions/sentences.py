"""An exposing input in words."""

from collections.abc import Sequence

from mutweb_contract.probe_messages import PROJECT, RAISED, Fact
from mutweb_engine.suggestions import cells
from mutweb_engine.suggestions.differences import is_a_value, is_an_error, is_printed
from mutweb_engine.suggestions.exposures import Exposure
from mutweb_engine.suggestions.styles import Style

_QUOTED_CHARACTERS = 160
_SILENCE = "prints nothing"


def of(exposure: Exposure, earlier: Sequence[str], style: Style) -> tuple[str, str]:
    """What the original does after the `earlier` statements, and what the mutant does."""
    found, parsed = exposure.difference, exposure.parsed
    step = len(earlier)
    subject = parsed.subject_of(found.original) if found.original else parsed.texts[step]
    outcome = _outcome(found.original, subject, style) if found.original else "runs"
    said = f"{_code(subject, style)} {outcome}"
    if step:
        before = "; ".join(earlier)
        is_plain = "\n" not in before and not any(parsed.patches[:step])
        fits = is_plain and len(before) < _QUOTED_CHARACTERS and not exposure.original.drawn
        said = f"After {_code(before, style)}, {said}" if fits else f"In the test below, {said}"
    elif exposure.original.drawn:
        said = f"In the test below, {said}"
    return f"{said}.", f"With this change {_change(exposure, subject, outcome, style)}."


def _change(exposure: Exposure, subject: str, outcome: str, style: Style) -> str:
    found = exposure.difference
    if not (fact := found.mutant or exposure.explanation):
        return f"it {_denial(outcome)}"
    is_its_class = fact.about == "type({}).__name__" and bool(found.original and found.original.about == "{}")
    # Else the length of a result would be given as the result.
    if is_a_value(fact) and not is_its_class and (other := exposure.parsed.subject_of(fact)) != subject:
        return f"{_code(other, style)} {_outcome(fact, other, style)}"
    return f"it {_outcome(fact, subject, style)}{' instead' * (fact.kind == 'holds')}"


def _denial(outcome: str) -> str:
    if outcome == _SILENCE:
        return "prints something"
    if outcome.startswith("does not "):
        return "does"
    return "is not" if outcome.startswith("is ") else "does not"


def _outcome(fact: Fact, subject: str, style: Style) -> str:
    if is_an_error(fact):
        return f"raises `{fact.value.partition(':')[2]}`"
    if fact.kind == "warns":
        return f"warns with `{fact.value.partition(':')[2]}`"
    if RAISED in fact.about:
        part = _code(fact.about.replace(RAISED, "error"), style)
        return f"raises an error with {part} equal to {_code(fact.value, style)}"
    if fact.kind == "holds":
        return f"{'prints text that ' * is_printed(fact)}contains {_code(fact.value, style)}"
    if fact.kind == "omits":
        return f"does not print {_code(fact.value, style)}"
    if fact[2:] == ("prints", "''"):
        return _SILENCE
    if fact.kind in ("says", "prints"):
        return f"{'fails with the message' if fact.kind == 'says' else 'prints'} {_code(fact.value, style)}"
    if fact.about.startswith("type({})") and not subject.startswith("type("):
        return f"gives a {_code(fact.value.strip(chr(39)), style)}"
    if fact.kind == "rounded":
        return f"is about {_code(cells.trimmed(fact.value), style)}"
    return f"{'returns' if subject.endswith(')') else 'is'} {_code(fact.value, style)}"


def _code(text: str, style: Style) -> str:
    shown = " ".join(style.quoted(text).replace(PROJECT, ".").replace("`", "\\x60").split("\n"))
    return f"`{shown if len(shown) <= _QUOTED_CHARACTERS else shown[:_QUOTED_CHARACTERS] + '…'}`"
