"""A page of the kill matrix: a row for each mutant, and a column for each test that ran one of them."""

from collections import Counter
from dataclasses import dataclass

from django.core.paginator import Page, Paginator

from mutweb import limits
from mutweb.runs.models import Run, StoredFinding
from mutweb_contract.findings import DETECTED, Status

MOST_TESTS = 60
_MOST_NAMED = 3
_STATUSES = [status.value for status in (*DETECTED, Status.SURVIVED, Status.EQUIVALENT)]


@dataclass(frozen=True)
class MatrixRow:
    number: int
    finding: StoredFinding
    #: For each column: "killed", "ran" or "".
    cells: list[str]
    #: Killing tests that have no column.
    more_killers: int
    #: The numbers of the first few mutants that make this one redundant.
    redundant_to: list[int]


@dataclass(frozen=True)
class Matrix:
    page: "Page[StoredFinding]"
    tests: list[str]
    tests_left_out: int
    rows: list[MatrixRow]


def matrix_of(run: Run, page_number: str | None) -> Matrix:
    mutants = run.findings.filter(analysis="code", status__in=_STATUSES).order_by("path", "line", "id")
    numbers = {each: number for number, each in enumerate(mutants.values_list("fingerprint", flat=True), 1)}
    page = Paginator(mutants, limits.CARDS_PER_PAGE).get_page(page_number)
    kills = Counter(test for finding in page for test in finding.test_ids["killed_by"])
    met = dict.fromkeys([*(test for finding in page for test in finding.test_ids["covered_by"]), *kills])
    strongest = set(sorted(met, key=lambda test: -kills[test])[:MOST_TESTS])
    tests = [test for test in met if test in strongest]
    return Matrix(page, tests, len(met) - len(tests), [_row(finding, tests, numbers) for finding in page])


def _row(finding: StoredFinding, tests: list[str], numbers: dict[str, int]) -> MatrixRow:
    killers, covering = set(finding.test_ids["killed_by"]), set(finding.test_ids["covered_by"])
    cells = ["killed" if test in killers else "ran" if test in covering else "" for test in tests]
    stronger = sorted(numbers[each] for each in finding.detail.get("redundant_to") or [] if each in numbers)
    return MatrixRow(
        numbers[finding.fingerprint], finding, cells, len(killers - set(tests)), stronger[:_MOST_NAMED]
    )
