"""A diff or a whole file as the rows of a table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from unidiff.patch import Hunk, PatchSet

from mutweb.render.highlight import highlight_some

Kind = Literal["context", "added", "removed", "hunk", "gap"]
#: A gap row in place of a line or two would save nothing.
_LEAST_GAP = 3
_KINDS: dict[str, Kind] = {" ": "context", "+": "added", "-": "removed"}


@dataclass(frozen=True)
class Row:
    kind: Kind
    #: Plain text for a hunk or a gap, and safe HTML for a line of code.
    content: str
    old: int | None = None
    new: int | None = None


def source_rows(source: str, path: str, only: Iterable[int] | None = None) -> list[Row]:
    """With `only`, the rows of other lines may be blank."""
    text = source.removesuffix("\n")
    numbers = range(1, text.count("\n") + 2 if source else 1)
    lines = highlight_some(text, path, numbers if only is None else only)
    return [Row("context", lines.get(number, ""), new=number) for number in numbers]


def around(lines: Iterable[int], above: int, below: int) -> set[int]:
    """The lines that `excerpt` may keep."""
    return {near for line in lines for near in range(line - above - _LEAST_GAP, line + below + _LEAST_GAP)}


def diff_rows(hunks: str, source: str, path: str) -> list[Row]:
    """`source` is the file after the change."""
    parsed = list(PatchSet(f"--- old\n+++ new\n{hunks}")[0])
    lines = [line for hunk in parsed for line in hunk]
    new_lines = highlight_some(source, path, (line.target_line_no or 0 for line in lines))
    removed = [line.source_line_no or 0 for line in lines if line.is_removed]
    old_lines = highlight_some(_before(source, parsed), path, removed) if removed else {}
    rows = []
    for hunk in parsed:
        ranges = f"-{hunk.source_start},{hunk.source_length} +{hunk.target_start},{hunk.target_length}"
        rows.append(Row("hunk", f"@@ {ranges} @@ {hunk.section_header}".strip()))
        for line in hunk:
            old, new = line.source_line_no, line.target_line_no
            if new:
                rows.append(Row(_KINDS[line.line_type], new_lines[new], old, new))
            elif old:
                rows.append(Row("removed", old_lines[old], old))
    return rows


def excerpt(rows: Sequence[Row], lines: Collection[int], above: int, below: int) -> list[Row]:
    """Only the rows near those lines of the new file, with a gap row for each stretch left out."""
    anchors = (index for index, row in enumerate(rows) if row.new in lines)
    near = {index for anchor in anchors for index in range(anchor - above, anchor + below + 1)}
    kept: list[Row] = []
    for is_near, stretch in groupby(enumerate(rows), key=lambda pair: pair[0] in near):
        members = [row for _, row in stretch]
        kept += members if is_near or len(members) < _LEAST_GAP else [gap(members)]
    return kept


def gap(left_out: Sequence[Row]) -> Row:
    count = sum(row.kind != "hunk" for row in left_out)
    return Row("gap", f"{count:,} line{'' if count == 1 else 's'} not shown")


def _before(source: str, hunks: Sequence[Hunk]) -> str:
    lines = source.split("\n")
    for hunk in reversed(hunks):
        # An empty range is numbered by the line before it.
        start = hunk.target_start - 1 if hunk.target_length else hunk.target_start
        lines[start : start + hunk.target_length] = [
            line.value.removesuffix("\n") for line in hunk.source_lines()
        ]
    return "\n".join(lines)
