"""What code expects at fixed places of a text or of bytes, and texts that have it there."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from mutweb_engine.suggestions.hints import is_literal

_FARTHEST = 600

#: Where it starts, from the end if negative, and the text. Bytes are given as Latin-1.
Part = tuple[int, str]


def fixed_parts(nodes: Iterable[ast.AST]) -> Iterator[Part]:
    for node in nodes:
        match node:
            case ast.Compare(
                ast.Subscript(slice=place), [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], [value]
            ):
                start = place.lower or ast.Constant(0) if isinstance(place, ast.Slice) else place
                at = ast.literal_eval(start) if is_literal(start) else None
                if type(at) is int and abs(at) <= _FARTHEST:
                    yield from ((at, text) for text in _texts(value))
            case ast.Call(ast.Attribute(attr="startswith"), [value]):
                yield from ((0, text) for text in _texts(value))
            case ast.Call(ast.Attribute(attr="endswith"), [value]):
                yield from ((-len(text), text) for text in _texts(value))


def planted(text: str, parts: Sequence[Part], chance: Random) -> str:
    """With one of the parts, or with most, since conditions often ask for several at once."""
    for at, part in [chance.choice(parts), *(each for each in parts if chance.random() < 0.8)][
        : chance.choice([1, None])
    ]:
        text = text.ljust(at if at >= 0 else -at, text[-1:] or "\0")
        start = at if at >= 0 else len(text) + at
        # A prefix is as often put in front as written over the start.
        is_added = not at and chance.random() < 0.3
        text = text[:start] + part + text[start + len(part) * (not is_added) :]
    return text


def _texts(node: ast.expr) -> Iterator[str]:
    for each in getattr(node, "elts", [node]):
        match getattr(each, "value", None):
            case str(text) if text:
                yield text
            case bytes(data) if data:
                yield data.decode("latin-1")
            case int(number) if 0 <= number < 256:
                yield chr(number)
