"""Inputs that are one step simpler than a given one."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions import scripts
from mutweb_engine.suggestions.hints import Function
from mutweb_engine.suggestions.literals import is_a_path
from mutweb_engine.suggestions.patching import is_a_patch
from mutweb_engine.suggestions.scripts import Parsed
from mutweb_engine.suggestions.usual import READABLE, Usual

_ALLOWING_A_NEW_NAME = ", raising=False)"
_SUPPRESSING_NOTHING = re.compile(r"with (contextlib\.)?suppress\(\):")
_CONTAINERS = (list, tuple, dict, set)
_WORD_OR_MARK = re.compile(rf"\w{{1,{READABLE}}}|.", re.DOTALL)


def simpler(parsed: Parsed, usual: Usual | None = None) -> Iterator[Script]:
    """The largest steps first."""
    texts, usual = parsed.texts, usual or Usual()
    for size in dict.fromkeys([len(texts) // 2, 1]):
        for start in range(len(texts) - size, -1, -size) if 0 < size < len(texts) else ():
            yield parsed.of(texts[:start] + texts[start + size :])
    # Before arguments go, since nothing would show that a branch which is not taken needs them.
    for choice in (each for each in parsed.nodes if isinstance(each, ast.IfExp)):
        yield from (
            parsed.replacing(choice, f"({ast.unparse(each)})") for each in (choice.orelse, choice.body)
        )
    yield from _with_a_shorter_block(parsed)
    yield from _with_plainer_definitions(parsed)
    yield from _inlined(parsed)
    for at, text in enumerate(texts):
        if text.startswith("monkeypatch.setattr(") and text.endswith(_ALLOWING_A_NEW_NAME):
            yield parsed.of([*texts[:at], f"{text.removesuffix(_ALLOWING_A_NEW_NAME)})", *texts[at + 1 :]])
    yield from _emptied(parsed)
    for call in parsed.calls:
        if isinstance(call.func, ast.Attribute) and call.func.attr == "forward":
            yield parsed.replacing(call.func, ast.unparse(call.func.value))
    for call in (each for each in parsed.calls if not _needs_its_arguments(parsed.text(each))):
        given = parsed.arguments(call)
        for at in range(max(len(call.args) - 1, 0), len(given)):
            yield parsed.calling(call, given[:at] + given[at + 1 :])
    yield from _all_rounded(parsed, usual)
    yield from _with_a_smaller(parsed, lambda value: isinstance(value, _CONTAINERS))
    yield from usual.restored(parsed)
    yield from _with_a_smaller(parsed, lambda value: not (isinstance(value, _CONTAINERS) or value in usual))


def _needs_its_arguments(call: str) -> bool:
    """Without them a patch gives a mock, and `vars` the test's own names. `float()` only reads badly."""
    return is_a_patch(f"{call}.start()") or call.startswith(("vars(", "dir(", "float("))


def _with_a_smaller(parsed: Parsed, may_shrink: Callable[[object], bool]) -> Iterator[Script]:
    for node, value in parsed.literals:
        for other in _smaller(value) if may_shrink(value) else ():
            yield parsed.replacing(node, repr(other))


def _all_rounded(parsed: Parsed, usual: Usual) -> Iterator[Script]:
    """An array's cells at once, since one at a time would outlast the shrinking."""
    floats = {node: value for node, value in parsed.literals if type(value) is float and value not in usual}
    for digits in (1, 3) if len(floats) > 1 else ():
        rounded = {node: repr(float(f"{value:.{digits}g}")) for node, value in floats.items()}
        if len((script := parsed.replacing_each(rounded)).body) < len(parsed.script.body):
            yield script


def _with_a_shorter_block(parsed: Parsed) -> Iterator[Script]:
    for node in parsed.nodes[1:]:
        if isinstance(body := getattr(node, "body", None), list):
            for rest in _with_a_gap(body):
                yield parsed.with_parts(node, body=rest)
            if isinstance(node, Function) and len(body) == 1 and body[0].end_lineno != body[0].lineno:
                yield parsed.with_parts(node, body=[ast.Pass()])


def _with_plainer_definitions(parsed: Parsed) -> Iterator[Script]:
    """Annotations, decorators and long docstrings stay only where the project reads them."""
    for node in parsed.nodes:
        if isinstance(node, Function) and node.returns:
            yield parsed.with_parts(node, returns=None)
        if isinstance(node, ast.arg) and node.annotation:
            yield parsed.with_parts(node, annotation=None)
        for gone in (decorators := getattr(node, "decorator_list", ())):
            yield parsed.with_parts(node, decorator_list=[each for each in decorators if each is not gone])


def _inlined(parsed: Parsed) -> Iterator[Script]:
    for index, statement in enumerate(parsed.statements):
        if not (isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name)):
            continue
        uses = [each for each in parsed.nodes if isinstance(each, ast.Name) and each.id == target.id][1:]
        value, before, after = statement.value, parsed.texts[:index], parsed.texts[index + 1 :]
        if uses and parsed.patches[index]:
            continue
        if not uses:
            yield parsed.of([*before, ast.unparse(value), *after])
        elif len(uses) == 1 and uses[0].lineno > statement.lineno and isinstance(uses[0].ctx, ast.Load):
            # In an f-string, the value's quotes may clash with those around it.
            if not (changed := scripts.parsed(parsed.replacing(uses[0], f"({ast.unparse(value)})"))):
                continue
            kept = changed.texts[:index] + changed.texts[index + 1 :]
            if max(map(len, kept)) <= max(70, *map(len, parsed.texts)):
                yield parsed.of(kept)


def _emptied(parsed: Parsed) -> Iterator[Script]:
    """`[1] * 0` is `[]`, and `with suppress():` is its body."""
    for at, statement in enumerate(parsed.statements):
        if isinstance(statement, ast.With) and _SUPPRESSING_NOTHING.match(parsed.texts[at]):
            yield parsed.of([*parsed.texts[:at], *map(ast.unparse, statement.body), *parsed.texts[at + 1 :]])
    for node in parsed.nodes:
        match node:
            case ast.BinOp(ast.List(), ast.Mult(), ast.Constant(0)) | ast.BinOp(
                ast.Constant(0), ast.Mult(), ast.List()
            ):
                yield parsed.replacing(node, "[]")


def _smaller(value: Any) -> Iterator[Any]:
    if isinstance(value, bool) or is_a_path(value):
        return
    if isinstance(value, str) and value.strip() not in ("", value):
        yield value.strip()
    if isinstance(value, int | float) and abs(value) < 1e99:
        if value < 0:
            yield from (-value, -100 * value)
        rounded = [type(value)(float(f"{value:.{digits}g}")) for digits in (1, 2, 3)]
        for other in [*rounded, type(value)(int(value / 10))]:
            if (len(repr(other)), len(repr(other).rstrip("0"))) < (
                len(repr(value)),
                len(repr(value).rstrip("0")),
            ):
                yield other
    elif isinstance(value, set):
        yield sorted(value, key=repr)
    elif isinstance(value, dict):
        yield from (
            {key: each for key, each in value.items() if key != gone} for gone in value if len(value) > 1
        )
    elif isinstance(value, str) and len(value) > READABLE:
        lines = value.splitlines(keepends=True)
        for parts in (lines, _WORD_OR_MARK.findall(value)):
            yield from map("".join, _with_a_gap(parts))
    elif isinstance(value, list | tuple) or (isinstance(value, bytes) and len(value) > READABLE):
        yield from _with_a_gap(value)


def _with_a_gap(items: Any) -> Iterator[Any]:
    size = len(items) // 2
    while size and len(items) // size <= 16:
        yield from (items[:at] + items[at + size :] for at in range(0, len(items), size))
        size //= 2
