"""Statements of a script that patch something until it ends, and how a test writes them."""

import re
from collections.abc import Sequence
from textwrap import indent

from mutweb_contract.probe_messages import MONKEYPATCH

_STARTED = re.compile(r"(?:(\w+) = )?((?:\w+\.)*patch(?:\.\w+)?\(.*\))\.start\(\)")


def is_a_patch(statement: str) -> bool:
    return "monkeypatch" in statement or bool(_STARTED.fullmatch(statement))


def with_patches_ended(statements: Sequence[str]) -> str:
    """The fixture takes the place of `MONKEYPATCH`, and a `with` that of each `start()`."""
    rest = ""
    for statement in reversed(statements):
        if started := _STARTED.fullmatch(statement):
            rest = f"with {started[2]}{f' as {started[1]}' if started[1] else ''}:\n{indent(rest, '    ')}"
        elif statement != MONKEYPATCH:
            rest = f"{statement}\n{rest}"
    if re.search(r"patch\b", rest) and ".start()" in rest:
        raise ValueError("A patch would outlast the test.")
    return rest.rstrip("\n")
