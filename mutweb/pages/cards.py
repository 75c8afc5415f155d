"""A finding as its reader sees it. One card serves every analysis."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils.safestring import SafeString

from mutweb.accounts import roles
from mutweb.accounts.models import Role, User
from mutweb.render.tags import as_python
from mutweb.review import votes
from mutweb.runs.models import Run, StoredFinding
from mutweb_contract.findings import DETECTED, GAPS, UNDETECTED, Status
from mutweb_engine.catalog import OPERATORS

#: Only the budget skips a code mutant.
LEFT_OUT = Q(analysis="code", status=Status.SKIPPED.value)

_HEADINGS = {
    Status.SURVIVED: "No test fails when {} changed like this:",
    Status.KILLED: "A test fails when {} changed like this:",
    Status.TIMEOUT: "The tests had to be stopped when {} changed like this:",
    Status.NO_COVERAGE: "No test runs this code, so none fails when {} changed like this:",
}
_TRAINING_HEADINGS = {
    Status.SURVIVED: "The test data does not notice a model that is trained after {} changed like this:",
    Status.KILLED: "The test data notices a model that is trained after {} changed like this:",
}


@dataclass(frozen=True)
class Card:
    finding: StoredFinding
    tally: votes.Tally
    explanation: str
    advice: str
    read_only: bool = False

    @property
    def heading(self) -> str | None:
        line, detail = self.finding.line, self.finding.detail
        if detail.get("mutated") is None or not line:
            return None
        last = detail.get("end_line") or line
        place = f"lines {line} to {last} are" if last > line else f"line {line} is"
        headings = _TRAINING_HEADINGS if self.finding.analysis == "training" else _HEADINGS
        return headings.get(Status(self.finding.status), "").format(place)

    @property
    def takes_votes(self) -> bool:
        is_gap = Status(self.finding.status) in GAPS | UNDETECTED
        return is_gap or self.finding.commented or bool(self.tally.please_fix or self.tally.not_useful)

    @property
    def has_unlisted_tests(self) -> bool:
        blocks = (block for block in self.finding.detail.get("evidence", []) if block.get("type") == "tests")
        is_cut = any(block["total"] > len(block["tests"]) for block in blocks)
        return is_cut or (self.finding.analysis == "code" and Status(self.finding.status) in DETECTED)

    @property
    def commands(self) -> dict[str, str]:
        finding = self.finding
        if finding.analysis != "code":
            return {}
        # Naming the file spares a search of the others. A control character could escape a pasted quote.
        path = f"./{finding.path}" if finding.path.startswith("-") else finding.path
        only = ["--only", path] if path and path.isprintable() else []
        return {verb: shlex.join(["mutweb", verb, finding.fingerprint, *only]) for verb in ("show", "apply")}

    @property
    def highlighted_test(self) -> SafeString:
        return as_python(self.finding.detail["suggested_test"])


def cards_for(run: Run, findings: Iterable[StoredFinding], reader: User) -> list[Card]:
    shown = list(findings)
    tallies = votes.tallies(run.project_id, [finding.fingerprint for finding in shown], reader)
    read_only = bool(shown) and not roles.has_role(reader, run.project.team_id, Role.MEMBER)
    return [_card(finding, tallies[finding.fingerprint], read_only) for finding in shown]


def _card(finding: StoredFinding, tally: votes.Tally, read_only: bool) -> Card:
    # A stored finding may name an operator that this release no longer has.
    if described := OPERATORS.get(finding.operator):
        advice = described.advice if Status(finding.status) in GAPS else ""
        return Card(finding, tally, described.explanation, advice, read_only)
    return Card(finding, tally, "", "", read_only)


def comments(run: Run) -> QuerySet[StoredFinding]:
    return _in_reading_order(run).filter(commented=True)


def line_comments(run: Run) -> QuerySet[StoredFinding]:
    return comments(run).filter(_on_a_line(run))


def summary_comments(run: Run) -> QuerySet[StoredFinding]:
    return comments(run).exclude(_on_a_line(run))


def other_survivors(run: Run) -> QuerySet[StoredFinding]:
    return _in_reading_order(run).filter(commented=False, status__in=[status.value for status in GAPS])


def _on_a_line(run: Run) -> Q:
    return Q(comment_line__isnull=False, path__in=run.files.values("path"))


def _in_reading_order(run: Run) -> QuerySet[StoredFinding]:
    return run.findings.defer("test_ids").order_by("path", "comment_line", "line", "analysis", "id")
