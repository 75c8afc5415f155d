"""What passes between mutweb and a forge, in words that all three share."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from mutweb.review.models import Choice


@dataclass(frozen=True)
class PullState:
    """A pull request at one moment."""

    number: int
    title: str
    head: str
    base: str
    is_open: bool
    is_draft: bool
    from_fork: bool
    at: datetime | None


@dataclass(frozen=True)
class PullChanged:
    state: PullState
    #: Only an "edited" pull request may have no new code, so only that one is never run unless known.
    action: Literal["opened", "reopened", "pushed", "closed", "edited"]
    #: The head that a push replaced, where the forge says.
    before: str = ""


@dataclass(frozen=True)
class PullDiscussed:
    """Someone commented or reacted. What they said is read from the API."""

    number: int


@dataclass(frozen=True)
class DefaultBranchPushed:
    before: str
    after: str
    branch: str = ""


Event = PullChanged | PullDiscussed | DefaultBranchPushed


@dataclass(frozen=True)
class Person:
    id: str
    login: str
    #: GitHub says so with each comment, even to a token that may not ask about collaborators.
    is_called_member: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Remark:
    """A comment on the forge, by anyone."""

    id: int
    body: str
    author: Person | None
    at: datetime | None
    reply_to: int | None = None
    #: GitLab's discussion.
    thread: str = ""
    may_have_reactions: bool = True


@dataclass(frozen=True)
class Opinion:
    author: Person | None
    choice: Choice
    at: datetime | None


@dataclass(frozen=True)
class LineComment:
    path: str
    old_path: str
    #: An added line, numbered as at the head.
    line: int
    body: str


@dataclass(frozen=True)
class CommitStatus:
    commit: str
    state: Literal["pending", "success", "failure", "error", "cancelled"]
    description: str
    url: str
