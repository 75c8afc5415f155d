"""Casting, changing and undoing votes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from mutweb.accounts.models import User
from mutweb.review.models import REASON_CHARACTERS, Choice, Vote
from mutweb.runs.models import StoredFinding

#: A rule's parts go into an index, whose entries Postgres limits.
_PART_CHARACTERS = 300


@dataclass
class Tally:
    please_fix: int = 0
    not_useful: int = 0
    #: The reader's own vote, and the reason given with it.
    vote: str | None = None
    reason: str = ""
    reason_characters: ClassVar[int] = REASON_CHARACTERS


def cast(finding: StoredFinding, user: User, choice: Choice, reason: str | None = None) -> None:
    """With no `reason`, a repeated Not useful keeps the one that it had."""
    fields = {"choice": choice, "gap": finding.detail.get("gap") or "", **kind_of(finding)}
    if choice == Choice.PLEASE_FIX:
        fields["reason"] = ""
    elif reason is not None:
        fields["reason"] = reason
    identity: dict[str, Any] = {
        "project_id": finding.run.project_id,
        "user": user,
        "fingerprint": finding.fingerprint,
    }
    # Saying the same again must not make an old vote young.
    if not Vote.objects.filter(**identity, choice=choice).update(**fields, finding=finding):
        Vote.objects.update_or_create(**identity, defaults={**fields, "finding": finding})


def kind_of(finding: StoredFinding) -> dict[str, str]:
    """What a vote on this finding teaches about."""
    parts = {part: (finding.detail.get(part) or "")[:_PART_CHARACTERS] for part in ("context", "callee")}
    return {"operator": finding.operator, **parts}


def undo(finding: StoredFinding, user: User) -> None:
    user.votes.filter(project_id=finding.run.project_id, fingerprint=finding.fingerprint).delete()


def tallies(project_id: int, fingerprints: Iterable[str], reader: User) -> defaultdict[str, Tally]:
    by_fingerprint: defaultdict[str, Tally] = defaultdict(Tally)
    for vote in Vote.objects.filter(project_id=project_id, fingerprint__in=fingerprints):
        tally = by_fingerprint[vote.fingerprint]
        tally.please_fix += vote.choice == Choice.PLEASE_FIX
        tally.not_useful += vote.choice == Choice.NOT_USEFUL
        if vote.user_id == reader.pk:
            tally.vote, tally.reason = vote.choice, vote.reason
    return by_fingerprint


def tally_of(finding: StoredFinding, reader: User) -> Tally:
    return tallies(finding.run.project_id, [finding.fingerprint], reader)[finding.fingerprint]
