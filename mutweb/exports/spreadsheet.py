"""CSV: a row for each finding."""

import csv
import io
import re
from textwrap import dedent

from mutweb.exports.document import Document
from mutweb_contract.findings import Finding

#: Excel's cells hold 32,767 UTF-16 code units, and a character can take two.
CELL_CHARACTERS = 16_000

COLUMNS = (
    *("id", "analysis", "operator", "status", "commented", "path", "line", "end_line", "model"),
    *("original", "mutated", "reason", "difference", "covering_tests", "killed_by", "suggested_test"),
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
#: An id such as 1234e56789012345 would be rounded, and the code `007` would lose its zeros.
_NUMBER = re.compile(r"\d+(e\d+)?", re.IGNORECASE)


def write(document: Document) -> str:
    text = io.StringIO()
    # Without the mark, Excel takes the file for the system's code page.
    text.write("\ufeff")
    table = csv.writer(text)
    table.writerow(COLUMNS)
    table.writerows(_row(finding) for findings in document.by_path.values() for finding in findings)
    return text.getvalue()


def _row(finding: Finding) -> list[object]:
    fields = finding.to_json() | {
        "commented": "yes" if finding.commented else "no",
        "original": dedent(finding.original or ""),
        "mutated": dedent(finding.mutated or ""),
        "covering_tests": len(finding.covered_by) if finding.analysis == "code" else None,
        "killed_by": "\n".join(finding.killed_by),
    }
    return [_as_text(cell) if isinstance(cell, str) else cell for cell in map(fields.get, COLUMNS)]


def _as_text(cell: str) -> str:
    cell = cell.replace("\0", "\N{REPLACEMENT CHARACTER}")
    cell = cell if len(cell) <= CELL_CHARACTERS else f"{cell[:CELL_CHARACTERS]}…"
    return f"'{cell}" if _FORMULA.match(cell) or _NUMBER.fullmatch(cell) else cell
