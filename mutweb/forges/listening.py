"""What members say on a pull request: votes on its comments, and the approval of a fork."""

import re
from collections.abc import Sequence

from django.db import transaction

from mutweb.forges import accounts, publishing
from mutweb.forges.base import Forge
from mutweb.forges.errors import unless_missing
from mutweb.forges.models import Comment, PullRequest, Role
from mutweb.forges.records import Opinion, Person, Remark
from mutweb.review import votes
from mutweb.review.models import Choice

_REPLY = re.compile(r"[\W_]*(?:(please[ _-]fix)|not[ _-]useful)(?![^\W_])", re.IGNORECASE)
_APPROVAL = re.compile(r"[/@`]?mutweb:? approve\W*", re.IGNORECASE)


def approver(forge: Forge, pull: PullRequest) -> Person | None:
    for remark in forge.general_remarks(pull.number):
        approves = _APPROVAL.fullmatch(_own_words(remark).partition("\n")[0].strip())
        if approves and remark.author and accounts.role_of(forge, remark.author) == Role.WRITER:
            return remark.author
    return None


def collect_votes(forge: Forge, pull: PullRequest) -> None:
    comments = list(pull.comments.filter(posted=True).select_related("finding__run"))
    remarks = forge.line_remarks(pull.number) if comments else []
    for comment, remark in publishing.locate(pull, comments, remarks).items():
        # With no list of reactions, as of a comment that was just deleted, no vote is taken back.
        opinions = [Opinion(Person(who, ""), Choice(choice), None) for who, choice in comment.votes.items()]
        with unless_missing():
            opinions = forge.reactions(pull.number, remark) if remark.may_have_reactions else []
        opinions += _replies(remark, remarks)
        opinions.sort(key=lambda opinion: opinion.at.timestamp() if opinion.at else 0)
        latest = {one.author.id: (one.author, one.choice) for one in opinions if one.author}
        # A vote that was counted stays when its voter leaves.
        counted = {
            person: choice
            for person, choice in latest.values()
            if comment.votes.get(person.id) == choice or accounts.role_of(forge, person) != Role.OUTSIDER
        }
        if {person.id: choice for person, choice in counted.items()} != comment.votes:
            _record(comment, counted)


def _replies(to: Remark, remarks: Sequence[Remark]) -> list[Opinion]:
    return [
        Opinion(reply.author, Choice.PLEASE_FIX if said[1] else Choice.NOT_USEFUL, reply.at)
        for reply in remarks
        if reply.reply_to == to.id and (said := _REPLY.match(_own_words(reply)))
    ]


def _own_words(remark: Remark) -> str:
    return "\n".join(line for line in remark.body.splitlines() if not line.lstrip().startswith(">")).strip()


@transaction.atomic
def _record(comment: Comment, choices: dict[Person, Choice]) -> None:
    connection, before = comment.pull.connection, comment.votes
    comment.votes = {person.id: choice.value for person, choice in choices.items()}
    for person, choice in choices.items():
        if before.get(person.id) != choice:
            votes.cast(comment.finding, accounts.voter(connection, person), choice)
    for account in connection.accounts.filter(remote_id__in=before.keys() - comment.votes.keys()):
        if account.user:
            votes.undo(comment.finding, account.user)
    comment.save(update_fields=["votes"])
