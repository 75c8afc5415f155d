"""The hidden first line by which a comment is found again when the answer to its posting was lost.

A marker is signed with a key of its pull request, so nobody can write it before mutweb has, and the
earliest comment that has it is mutweb's own. That holds even when the token's user also comments by hand.
"""

import hmac
from collections.abc import Iterable

from mutweb.forges.models import PullRequest
from mutweb.forges.records import Remark

SUMMARY = "summary"
_OPENING = "<!-- mutweb "


def marker(pull: PullRequest, name: str) -> str:
    """`name` is a finding's id, or SUMMARY."""
    signature = hmac.digest(pull.marker_key.encode(), name.encode(), "sha256").hex()[:20]
    return f"{_OPENING}{name} {signature} -->"


def has_one(body: str) -> bool:
    return body.startswith(_OPENING)


def find(pull: PullRequest, name: str, remarks: Iterable[Remark]) -> Remark | None:
    wanted = marker(pull, name)
    return min((one for one in remarks if one.body.startswith(wanted)), key=lambda one: one.id, default=None)
