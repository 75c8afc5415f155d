"""The part of its lines that a code mutant changes."""

from dataclasses import dataclass

from mutweb.render.highlight import changed_spans
from mutweb_contract.findings import Finding


@dataclass(frozen=True)
class Position:
    """Both count from 1. Columns count UTF-16 code units, as Stryker's viewer and SARIF do."""

    line: int
    column: int


@dataclass(frozen=True)
class Replacement:
    start: Position
    #: Just past the last character.
    end: Position
    before: str
    after: str


def replacement_of(finding: Finding) -> Replacement | None:
    original, mutated, line = finding.original, finding.mutated, finding.line
    if original is None or mutated is None or line is None:
        return None
    (start, end), (_, new_end) = changed_spans(original, mutated)
    if not (original[start:end].strip() and mutated[start:new_end].strip()):
        # An insertion has nothing to underline, and a deletion nothing to show.
        shared = original[:start]
        start, end, new_end = len(shared) - len(shared.lstrip()), len(original), len(mutated)
    return Replacement(
        _position(line, original[:start]),
        _position(line, original[:end]),
        original[start:end],
        mutated[start:new_end],
    )


def _position(first_line: int, passed: str) -> Position:
    units = len(passed.rpartition("\n")[2].encode("utf-16-le", "surrogatepass")) // 2
    return Position(first_line + passed.count("\n"), units + 1)
