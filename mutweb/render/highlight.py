"""Source text as lines of coloured HTML."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from itertools import groupby, takewhile
from pathlib import PurePosixPath

from django.utils.safestring import SafeString
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType, is_token_subtype

from mutweb import limits

Span = tuple[int, int]

# Only a few lexers, since some of Pygments' others take minutes on unlucky input.
_LEXERS = {".py": "python", ".pyi": "python", ".toml": "toml", ".cfg": "ini", ".ini": "ini"}
_CLASSES = [
    (Comment, "comment"),
    (String, "string"),
    (Number, "constant"),
    (Keyword.Constant, "constant"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "definition"),
    (Name.Class, "definition"),
    (Name.Decorator, "definition"),
    (Name.Builtin, "constant"),
    (Name.Exception, "constant"),
]
_COMMENT_OR_STRING = re.compile(
    r"""#[^\n]*|("{3}|'{3})(?:\\.|(?!\1).)*+\1?|(["'])(?:\\.|(?!\2)[^\n])*+\2?""", re.DOTALL
)
_lexer = cache(get_lexer_by_name)
_WORDS = re.compile(r"\w+|[-+*/%<>=!&|^~]+|\s+|.")


def highlight_lines(text: str, path: str, marked: Span = (0, 0)) -> list[SafeString]:
    """One entry for each of `text.split("\\n")`. The characters in `marked` are wrapped in <mark>."""
    lines: list[list[str]] = [[]]
    room = limits.CHARACTERS_PER_ROW
    for piece, css_class, is_marked in _pieces(text, path, marked):
        for index, part in enumerate(piece.split("\n")):
            if index:
                lines.append([])
                room = limits.CHARACTERS_PER_ROW
            if part and room >= 0:
                html = escape(part[:room].replace("\r", "")) + ("…" if len(part) > room else "")
                html = f'<span class="{css_class}">{html}</span>' if css_class else html
                lines[-1].append(f"<mark>{html}</mark>" if is_marked else html)
                room -= len(part)
    return [SafeString("".join(parts).replace("</mark><mark>", "")) for parts in lines]


def highlight_some(text: str, path: str, wanted: Iterable[int]) -> dict[int, SafeString]:
    """By line number. Lexing is slow, so in Python only the stretches that hold these lines are lexed."""
    lines = text.split("\n")
    numbers = {number for number in wanted if 0 < number <= len(lines)}
    if not path.endswith(".py"):
        return dict(enumerate(highlight_lines(text, path), 1)) if numbers else {}
    # Only a string carries the lexer's state from one line to the next.
    line, position = 1, 0
    for string in _COMMENT_OR_STRING.finditer(text):
        if "\n" in string[0]:
            line, position = line + text.count("\n", position, string.start()), string.start()
            spanned = range(line, line + string[0].count("\n") + 1)
            numbers.update(() if numbers.isdisjoint(spanned) else spanned)
    found: dict[int, SafeString] = {}
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        stretch = [number for _, number in pairs]
        found.update(
            zip(stretch, highlight_lines("\n".join(lines[stretch[0] - 1 : stretch[-1]]), path), strict=True)
        )
    return found


def changed_spans(before: str, after: str) -> tuple[Span, Span]:
    """The part of each text that lies between the words that both start and end with."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    start = _shared_start(old, new)
    end = _shared_start(old[len(start) :][::-1], new[len(start) :][::-1])
    head, tail = sum(map(len, start)), sum(map(len, end))
    return (head, len(before) - tail), (head, len(after) - tail)


def _shared_start(old: list[str], new: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))]


def _pieces(text: str, path: str, marked: Span) -> Iterator[tuple[str, str, bool]]:
    lexer = _lexer(_LEXERS.get(PurePosixPath(path).suffix, "text"))
    position = 0
    # `get_tokens` would strip and rewrite line ends, and so shift the line numbers.
    for _, token, value in lexer.get_tokens_unprocessed(text):
        start, end = (max(edge - position, 0) for edge in marked)
        css_class = _class_of(token)
        for piece, is_marked in ((value[:start], False), (value[start:end], True), (value[end:], False)):
            if piece:
                yield piece, css_class, is_marked
        position += len(value)


@cache
def _class_of(token: _TokenType) -> str:
    return next((name for family, name in _CLASSES if is_token_subtype(token, family)), "")
