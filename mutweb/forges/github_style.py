"""What GitHub and Gitea share, since Gitea's API and webhooks follow GitHub's."""

import hmac
from collections.abc import Mapping
from typing import Any, ClassVar, Literal
from urllib.parse import quote

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from mutweb.forges import fields
from mutweb.forges.base import STATUS_NAME, Forge, shaped
from mutweb.forges.models import PullRequest, Role
from mutweb.forges.records import (
    CommitStatus,
    Event,
    Opinion,
    Person,
    PullChanged,
    PullDiscussed,
    PullState,
    Remark,
)
from mutweb.review.models import Choice

THUMBS = {"+1": Choice.PLEASE_FIX, "-1": Choice.NOT_USEFUL}
_ACTIONS: dict[str, Literal["opened", "reopened", "pushed", "closed", "edited"]] = {
    "opened": "opened",
    "ready_for_review": "opened",
    "reopened": "reopened",
    "synchronize": "pushed",
    "synchronized": "pushed",
    "closed": "closed",
    "converted_to_draft": "edited",
    "edited": "edited",
}


class _Head(BaseModel):
    sha: fields.Commit
    ref: fields.Text = ""
    #: Null once a fork is deleted.
    repo: fields.Repository | None = fields.Repository()


class _Base(BaseModel):
    ref: fields.Branch
    repo: fields.Repository | None = None


class _Numbered(BaseModel):
    number: fields.Number


class _Pull(BaseModel):
    title: fields.Text = ""
    state: fields.Text = "open"
    draft: bool | None = None
    head: _Head
    base: _Base
    updated_at: fields.Moment = None


class _PullHook(BaseModel):
    action: str
    number: fields.Number = Field(
        validation_alias=AliasChoices(AliasPath("pull_request", "number"), "number")
    )
    pull_request: _Pull
    before: fields.Text = ""


class _CommentHook(BaseModel):
    subject: _Numbered = Field(validation_alias=AliasChoices("issue", "pull_request"))


class GitHubStyle(Forge):
    event_headers: ClassVar[tuple[str, ...]]
    signature_headers: ClassVar[tuple[str, ...]]
    #: Titles that mean a draft where the forge has no field for it.
    draft_prefixes: ClassVar[tuple[str, ...]] = ()

    @property
    def repo(self) -> str:
        return f"/repos/{self.connection.repository}"

    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        given = _first(headers, self.signature_headers).removeprefix("sha256=")
        expected = hmac.digest(self.webhook_secret, body, "sha256").hex()
        return hmac.compare_digest(given.encode(errors="replace"), expected.encode())

    def event(self, headers: Mapping[str, str], payload: dict[str, Any]) -> Event | None:
        name = _first(headers, self.event_headers)
        if name == "push":
            return fields.PushHook.model_validate(payload).event()
        if name == "pull_request":
            hook = _PullHook.model_validate(payload)
            action = _ACTIONS.get(hook.action)
            state = self._state(hook.number, hook.pull_request)
            return PullChanged(state, action, hook.before) if action else None
        if name == "issue_comment" or name.startswith("pull_request_"):
            return PullDiscussed(_CommentHook.model_validate(payload).subject.number)
        return None

    def check_repository(self) -> None:
        self.read(fields.Identified, self.repo)

    def pull_state(self, number: int) -> PullState:
        return self._state(number, self.read(_Pull, f"{self.repo}/pulls/{number}"))

    def general_remarks(self, number: int) -> list[Remark]:
        return [note.remark() for note in self.read_all(fields.Note, f"{self.repo}/issues/{number}/comments")]

    def post_general(self, number: int, body: str) -> int:
        made = self.call("POST", f"{self.repo}/issues/{number}/comments", {"body": body})
        return shaped(fields.Identified, made).id

    def edit_general(self, number: int, comment_id: int, body: str) -> None:
        self.call("PATCH", f"{self.repo}/issues/comments/{comment_id}", {"body": body})

    def set_status(self, pull: PullRequest, status: CommitStatus) -> None:
        state = "error" if status.state == "cancelled" else status.state
        shown = {"context": STATUS_NAME, "description": status.description, "target_url": status.url}
        self.call("POST", f"{self.repo}/statuses/{status.commit}", {"state": state, **shown})

    def role_of(self, person: Person) -> Role:
        collaborator = f"{self.repo}/collaborators/{quote(person.login, safe='')}"
        permission = (self.look_up(f"{collaborator}/permission") or {}).get("permission")
        if permission in ("owner", "admin", "maintain", "write"):
            return Role.WRITER
        if permission is None and person.is_called_member:
            return Role.READER
        # Everyone has "read" on a public repository, so that alone makes no member.
        listed = permission != "none" and self.look_up(collaborator) is not None
        return Role.READER if listed else Role.OUTSIDER

    def thumbs(self, path: str) -> list[Opinion]:
        found = [each for each in self.read_all(fields.Reaction, path) if each.content in THUMBS]
        return [Opinion(each.person, THUMBS[each.content], each.created_at) for each in found]

    def _state(self, number: int, pull: _Pull) -> PullState:
        titled_draft = pull.title.upper().startswith(self.draft_prefixes)
        return PullState(
            number=number,
            title=pull.title,
            head=pull.head.sha,
            base=pull.base.ref,
            is_open=pull.state != "closed",
            is_draft=titled_draft if pull.draft is None else pull.draft,
            from_fork=self._is_foreign(pull),
            at=pull.updated_at,
        )

    def _is_foreign(self, pull: _Pull) -> bool:
        # With Gitea's AGit flow any reader can open a pull request that has no branch and no fork.
        if pull.head.repo is None or pull.head.ref.startswith("refs/pull/"):
            return True
        ours = (pull.base.repo and pull.base.repo.full_name) or self.connection.repository
        return pull.head.repo.full_name.lower() not in ("", ours.lower())


def _first(headers: Mapping[str, str], names: tuple[str, ...]) -> str:
    return next((headers[name] for name in names if headers.get(name)), "")
