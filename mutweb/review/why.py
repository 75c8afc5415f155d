"""The answer to "why no comment here?" for one line."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, When

from mutweb.render.markdown import counted
from mutweb.render.rows import Row, diff_rows, source_rows
from mutweb.runs.findings import notes_of
from mutweb.runs.models import Run, RunFile, StoredFinding
from mutweb_contract.findings import DETECTED, GAPS, Status

#: In the order that a reader would want to hear of them.
_FATES = {
    "survived but got no comment": GAPS,
    "got no verdict in time": {Status.SKIPPED},
    "could not be judged": {Status.ERROR, Status.DISCARDED},
    "no test runs": {Status.NO_COVERAGE},
    "the tests caught": DETECTED | {Status.HELD},
    "a rule suppressed": {Status.SUPPRESSED},
    "no test could tell from the original": {Status.EQUIVALENT},
}


@dataclass(frozen=True)
class Answer:
    sentence: str
    #: The line itself, where the run stored it.
    row: Row | None
    findings: QuerySet[StoredFinding]


def answer_for(run: Run, path: str, line: int) -> Answer:
    here = Q(line=line) | Q(comment_line=line) | Q(line__lt=line, detail__end_line__gte=line)
    order = [When(status__in=list(map(str, group)), then=rank) for rank, group in enumerate(_FATES.values())]
    findings = run.findings.filter(here, path=path).order_by("-commented", Case(*order), "id")
    file = run.files.filter(path=path).first()
    row = next((row for row in _rows(file) if row.new == line), None) if file else None
    found = list(findings.values_list("status", "commented", "comment_line"))
    if not found:
        return Answer(_why_no_mutant(run, path, line, file, row), row, findings)
    comments = {place for _, commented, place in found if commented}
    if line in comments:
        return Answer("This line has a comment.", row, findings)
    if comments:
        place = min(filter(None, comments), default=None)
        where = f"under line {place}" if place else "among the general comments"
        return Answer(f"This line is part of a mutant whose comment is {where}.", row, findings)
    return Answer(_fates(Counter(Status(status) for status, _, _ in found)), row, findings)


def _rows(file: RunFile) -> list[Row]:
    return (
        diff_rows(file.hunks, file.source, file.path) if file.hunks else source_rows(file.source, file.path)
    )


def _fates(statuses: Counter[Status]) -> str:
    counts = {fate: sum(statuses[status] for status in group) for fate, group in _FATES.items()}
    *first, last = [f"{counted(count, 'mutant')} that {fate}" for fate, count in counts.items() if count]
    return f"This line has {', '.join(first)}{' and ' if first else ''}{last}."


def _why_no_mutant(run: Run, path: str, line: int, file: RunFile | None, row: Row | None) -> str:
    if run.base and file is None:
        return "The change does not touch this file. Check the path, which starts at the repository's root."
    if not path.endswith(".py"):
        return "This is not a Python file, and only those are mutated."
    if note := next((note for note in notes_of(run) if note["subject"] in (path, f"{path}:{line}")), None):
        return note["message"]
    lines = file.source.removesuffix("\n").split("\n") if file and file.source else None
    if file and file.change == RunFile.Change.DELETED:
        return "The change deletes this file, so there is nothing to mutate."
    if lines and line > len(lines):
        return f"This file ends at line {len(lines):,}."
    if file and file.hunks and (row is None or row.kind != "added"):
        return "The change does not touch this line, and only changed lines are mutated."
    if lines and lines[line - 1].strip()[:1] in ("", "#"):
        return "This line holds no code, so there is nothing to mutate."
    if not run.findings.filter(path=path).exists():
        return (
            "This file gave no mutant. Tests are never mutated, nor is what `paths` and `exclude` leave out "
            "under `[tool.mutweb]`. In any other file, no operator applied to the lines in this run."
        )
    return (
        "No operator makes a valid mutant of this line. "
        "Imports, annotations, docstrings and plain names give none."
    )
