"""A finding as its reader sees it. One card serves every analysis."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from mutweb.accounts.models import User
from mutweb.review import votes
from mutweb.runs.models import Run, StoredFinding
from mutweb_contract.findings import GAPS, Status
from mutweb_engine.catalog import OPERATORS

#: Only the budget skips a code mutant.
LEFT_OUT = Q(analysis="code", status=Status.SKIPPED.value)


@dataclass(frozen=True)
class Card:
    finding: StoredFinding
    tally: votes.Tally
    explanation: str
    advice: str


def cards_for(run: Run, findings: Iterable[StoredFinding], reader: User) -> list[Card]:
    shown = list(findings)
    tallies = votes.tallies(run.project_id, [finding.fingerprint for finding in shown], reader)
    return [_card(finding, tallies[finding.fingerprint]) for finding in shown]


def _card(finding: StoredFinding, tally: votes.Tally) -> Card:
    # A stored finding may name an operator that this release no longer has.
    if described := OPERATORS.get(finding.operator):
        # No test can kill an equivalent mutant, so its card asks for none.
        advice = "" if finding.status == Status.EQUIVALENT.value else described.advice
        return Card(finding, tally, described.explanation, advice)
    return Card(finding, tally, "", "")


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
