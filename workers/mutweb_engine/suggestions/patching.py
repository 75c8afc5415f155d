"""Statements of a script that patch something until it ends, and how a test writes them."""

import re
from collections.abc import Sequence
from textwrap import indent

from mutweb_contract.probe_messages import MONKEYPATCH

_PATCH = r"(?:\w+\.)*patch(?:\.\w+)?\("
_STARTED = re.compile(rf"(?:(\w+) = )?({_PATCH}.*\))\.start\(\)")
_OVERRIDING = re.compile(r"((?:override|modify)_settings\(.*\))\.enable\(\)")
_PATCHER = re.compile(rf"\b(\w+) = {_PATCH}")


def is_a_patch(statement: str) -> bool:
    return "monkeypatch" in statement or bool(
        _STARTED.fullmatch(statement) or _OVERRIDING.fullmatch(statement)
    )


def which_patch(statements: Sequence[str], binds: Sequence[set[str]]) -> list[bool]:
    """Also those that start a patch which was made earlier, or call a helper that starts one.

    The code reads a mock without being given it, so what sets one up counts too.
    """
    starts = [rf"{name}\.start\(" for name in _PATCHER.findall("\n".join(statements))]
    found, mocks = [], set[str]()
    for statement, bound in zip(statements, binds, strict=True):
        is_starting = any(re.search(rf"(?<![\w.]){each}", statement) for each in starts)
        helper = re.match(r"def (\w+)", statement)
        if helper and is_starting:
            starts.append(rf"{helper[1]}\(")
        if patches := is_a_patch(statement) or (is_starting and not helper):
            mocks |= bound
        found.append(patches or any(re.match(rf"{name}\.[\w.]+ = ", statement) for name in mocks))
    return found


def with_patches_ended(statements: Sequence[str]) -> str:
    """The fixture takes the place of `MONKEYPATCH`, and a `with` that of each `start()`."""
    unstarted = _PATCHER.findall("\n".join(each for each in statements if not _STARTED.fullmatch(each)))
    patcher = rf"(?<![\w.])({'|'.join(unstarted) or '(?!)'})"
    # They must end in the opposite order, so one that needs the stack puts all on it.
    has_a_stack, rest = any(re.search(rf"{patcher}\.start\(\)", each) for each in statements), ""
    for statement in reversed(statements):
        if (started := _STARTED.fullmatch(statement)) and has_a_stack:
            rest = f"{statement[: started.start(2)]}exit_stack.enter_context({started[2]})\n{rest}"
        elif started:
            rest = f"with {started[2]}{f' as {started[1]}' if started[1] else ''}:\n{indent(rest, '    ')}"
        elif overriding := _OVERRIDING.fullmatch(statement):
            rest = f"with {overriding[1]}:\n{indent(rest, '    ')}"
        elif statement != MONKEYPATCH:
            rest = f"{statement}\n{rest}"
    if has_a_stack:
        if re.search(rf"{patcher}\.stop\(\)", rest):
            raise ValueError("Only the stack can end its patch.")
        entered = re.sub(rf"{patcher}\.start\(\)", r"exit_stack.enter_context(\1)", rest)
        rest = f"with contextlib.ExitStack() as exit_stack:\n{indent(entered, '    ')}"
    if (re.search(r"patch\b", rest) and ".start()" in rest) or _OVERRIDING.search(rest):
        raise ValueError("A patch would outlast the test.")
    return rest.rstrip("\n")
