"""A Python file as text and as a syntax tree, and edits that change one span of it and no other byte."""

import io
import re
import tokenize
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

from mutweb_contract.statements import lines_of as lines_of
from mutweb_engine.names import Names

MAX_SOURCE_BYTES = 2_000_000

# Not str.splitlines, which also splits at form feeds and Unicode separators.
NEWLINE = re.compile(r"\r\n|\r|\n")


class Unreadable(Exception):
    """The file cannot be analysed; the message says why."""


@dataclass(frozen=True)
class Span:
    start: int
    end: int


@dataclass(frozen=True)
class Edit:
    span: Span
    replacement: str


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        if len(content) > MAX_SOURCE_BYTES:
            raise Unreadable(f"it is larger than {MAX_SOURCE_BYTES:,} bytes")
        self.path = path
        try:
            self._encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
            self.text = content.decode(self._encoding)
        except (SyntaxError, UnicodeError) as error:
            raise Unreadable(f"it cannot be decoded: {error}") from error
        self.lines = NEWLINE.split(self.text)
        self.line_starts = [0, *(match.end() for match in NEWLINE.finditer(self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_range(self, span: Span) -> range:
        return range(self.line_at(span.start), self.line_at(max(span.start, span.end - 1)) + 1)

    def whole_lines(self, edit: Edit) -> tuple[str, str]:
        """The lines that an edit touches, before and after it."""
        touched = self.line_range(edit.span)
        start = self.line_starts[touched[0] - 1]
        end = self.line_starts[touched[-1] - 1] + len(self.lines[touched[-1] - 1])
        after = self.text[start : edit.span.start] + edit.replacement + self.text[edit.span.end : end]
        return NEWLINE.sub("\n", self.text[start:end]), NEWLINE.sub("\n", after)

    def edited(self, edit: Edit) -> bytes:
        text = self.text[: edit.span.start] + edit.replacement + self.text[edit.span.end :]
        return text.encode(self._encoding)


class Tree:
    """The syntax tree of a source, from LibCST because `ast` rejects syntax newer than this interpreter."""

    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            self.module = cst.parse_module("\n".join(source.lines))
        except cst.ParserSyntaxError as error:
            raise Unreadable(f"it does not parse near line {error.editor_line}") from error
        except cst.CSTValidationError as error:
            raise Unreadable(f"it does not parse: {error}") from error
        self._positions = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)
        self._printed = self.module.code.split("\n")
        for number, (printed, line) in enumerate(zip(self._printed, source.lines, strict=False), 1):
            if "".join(printed.split()) != "".join(line.split()):
                raise Unreadable(f"the parser does not keep the layout of line {number}")

    @cached_property
    def names(self) -> Names:
        return Names(self.module)

    def order(self, node: cst.CSTNode) -> tuple[int, int]:
        start = self._positions[node].start
        return start.line, start.column

    def span(self, node: cst.CSTNode) -> Span:
        """Where a node is, without its own parentheses."""
        position = self._positions[node]
        return Span(self._offset(position.start, opens=True), self._offset(position.end, opens=False))

    def outer_span(self, node: cst.BaseExpression) -> Span:
        if not node.lpar:
            return self.span(node)
        return Span(self.span(node.lpar[0]).start, self.span(node.rpar[-1]).end)

    def line(self, node: cst.CSTNode) -> int:
        return self._positions[node].start.line

    def text(self, span: Span) -> str:
        return self.source.text[span.start : span.end]

    def _offset(self, position: CodePosition, opens: bool) -> int:
        row, column = position.line - 1, position.column
        line, printed = self.source.lines[row], self._printed[row]
        if line != printed:
            # Positions refer to LibCST's print-out, which loses some whitespace (a leading form feed).
            marks = [index for index, character in enumerate(line) if not character.isspace()]
            before = len("".join(printed[:column].split()))
            column = marks[before] if opens else marks[before - 1] + 1
        return self.source.line_starts[row] + column
