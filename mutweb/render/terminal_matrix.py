"""A kill matrix as terminal text: a row for each mutant that was run, a column for each killing test."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from mutweb.render.terminal import plain
from mutweb_contract.findings import DETECTED, Finding

_MOST_COLUMNS = 60
_CODE_WIDTH = 50


def show_matrix(findings: Sequence[Finding], to_stderr: bool) -> None:
    console = Console(stderr=to_stderr, soft_wrap=True)
    were_run = (finding for finding in findings if finding.covered_by and finding.status != "skipped")
    for path, group in groupby(were_run, lambda finding: finding.path):
        rows = list(group)
        tests = list(dict.fromkeys(test for row in rows for test in row.killed_by))
        shown = tests[:_MOST_COLUMNS]
        console.print(plain(f"Kill matrix of {path}", "bold"))
        for number, test in enumerate(shown, 1):
            console.print(plain(f"  {number:>2}  {test}", "dim"))
        if len(tests) > len(shown):
            console.print(plain(f"      and {len(tests) - len(shown)} more tests, which --json gives", "dim"))
        digits = "".join(str(number % 10) for number in range(1, len(shown) + 1))
        console.print(plain(f"  {'Line':>5}  {'Mutant':<{_CODE_WIDTH}}  {digits}", "bold"))
        for row in rows:
            code = " ".join((row.mutated or "").split())[:_CODE_WIDTH]
            cells = "".join("x" if test in row.killed_by else "." for test in shown)
            label = "redundant" if row.redundant_to else "" if row.status in DETECTED else row.status
            console.print(plain(f"  {row.line:>5}  {code:<{_CODE_WIDTH}}  {cells}  {label}".rstrip()))
        console.print()
