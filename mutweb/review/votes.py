"""Casting, changing and undoing votes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from mutweb.accounts.models import User
from mutweb.review.models import Choice, Vote
from mutweb.runs.models import StoredFinding


@dataclass
class Tally:
    please_fix: int = 0
    not_useful: int = 0
    #: The reader's own vote.
    vote: str | None = None


def cast(finding: StoredFinding, user: User, choice: Choice) -> None:
    Vote.objects.update_or_create(
        project_id=finding.run.project_id,
        user=user,
        fingerprint=finding.fingerprint,
        defaults={"choice": choice, "operator": finding.operator, "finding": finding},
    )


def undo(finding: StoredFinding, user: User) -> None:
    user.votes.filter(project_id=finding.run.project_id, fingerprint=finding.fingerprint).delete()


def tallies(project_id: int, fingerprints: Iterable[str], reader: User) -> defaultdict[str, Tally]:
    by_fingerprint: defaultdict[str, Tally] = defaultdict(Tally)
    for vote in Vote.objects.filter(project_id=project_id, fingerprint__in=fingerprints):
        tally = by_fingerprint[vote.fingerprint]
        tally.please_fix += vote.choice == Choice.PLEASE_FIX
        tally.not_useful += vote.choice == Choice.NOT_USEFUL
        if vote.user_id == reader.pk:
            tally.vote = vote.choice
    return by_fingerprint


def tally_of(finding: StoredFinding, reader: User) -> Tally:
    return tallies(finding.run.project_id, [finding.fingerprint], reader)[finding.fingerprint]
