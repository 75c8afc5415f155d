"""GitLab, whose merge requests are pull requests here."""

import base64
import binascii
import hmac
import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal
from urllib.parse import quote

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from mutweb.forges import fields
from mutweb.forges.base import STATUS_NAME, Forge, shaped
from mutweb.forges.errors import Lagging, Refused, unless_missing
from mutweb.forges.models import PullRequest, Role
from mutweb.forges.records import (
    CommitStatus,
    Event,
    LineComment,
    Opinion,
    Person,
    PullChanged,
    PullDiscussed,
    PullState,
    Remark,
)
from mutweb.review.models import Choice

_THUMBS = {"thumbsup": Choice.PLEASE_FIX, "thumbsdown": Choice.NOT_USEFUL}
_STATES = {"failure": "failed", "error": "failed", "cancelled": "canceled"}
_ACTIONS: dict[str, Literal["opened", "reopened", "closed", "edited"]] = {
    "open": "opened",
    "reopen": "reopened",
    "close": "closed",
    "merge": "closed",
    "update": "edited",
}
_GUEST, _DEVELOPER = 10, 30
_SIGNATURE_SECONDS = 300


class _DiffRefs(BaseModel):
    base_sha: str | None = None
    start_sha: str | None = None
    head_sha: str | None = None


class _Diffed(BaseModel):
    diff_refs: _DiffRefs | None = None


class _Numbered(BaseModel):
    iid: fields.Number


class _MergeRequest(_Numbered):
    title: fields.Text = ""
    state: fields.Text = "opened"
    draft: bool | None = Field(None, validation_alias=AliasChoices("draft", "work_in_progress"))
    sha: fields.Commit = Field(validation_alias=AliasChoices(AliasPath("last_commit", "id"), "sha"))
    target_branch: fields.Branch
    source_project_id: int | None = None
    target_project_id: int | None = None
    updated_at: fields.Moment = None
    action: fields.Text = ""
    oldrev: fields.Text = ""

    def pull_state(self) -> PullState:
        return PullState(
            number=self.iid,
            title=self.title,
            head=self.sha,
            base=self.target_branch,
            is_open=self.state not in ("closed", "merged"),
            is_draft=bool(self.draft),
            from_fork=self.source_project_id != self.target_project_id,
            at=self.updated_at,
        )


class _MergeRequestHook(BaseModel):
    object_attributes: _MergeRequest


class _NoteHook(BaseModel):
    merge_request: _Numbered | None = None


class _Discussion(BaseModel):
    id: str = Field(coerce_numbers_to_str=True)
    notes: list[fields.Note] = []


class GitLab(Forge):
    default_url = "https://gitlab.com"
    api_path = "/api/v4"
    delivery_headers = ("Idempotency-Key", "Webhook-Id", "X-Gitlab-Event-UUID")
    head_ref = "refs/merge-requests/{}/head"
    pull_page = "-/merge_requests"
    posts_reviews = False

    @property
    def _project(self) -> str:
        return f"/projects/{quote(self.connection.repository, safe='')}"

    def _request(self, number: int) -> str:
        return f"{self._project}/merge_requests/{number}"

    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        secret, given = self.webhook_secret, headers.get("X-Gitlab-Token", "").encode(errors="replace")
        return hmac.compare_digest(given, secret) or _has_standard_signature(secret, headers, body)

    def event(self, headers: Mapping[str, str], payload: dict[str, Any]) -> Event | None:
        kind = payload.get("object_kind") or headers.get("X-Gitlab-Event")
        if kind in ("push", "Push Hook"):
            return fields.PushHook.model_validate(payload).event()
        if kind in ("merge_request", "Merge Request Hook"):
            request = _MergeRequestHook.model_validate(payload).object_attributes
            if request.action == "update" and request.oldrev:
                return PullChanged(request.pull_state(), "pushed", request.oldrev)
            action = _ACTIONS.get(request.action)
            return PullChanged(request.pull_state(), action) if action else None
        if kind in ("note", "emoji"):
            subject = _NoteHook.model_validate(payload).merge_request
            return PullDiscussed(subject.iid) if subject else None
        return None

    def headers(self) -> dict[str, str]:
        return {"PRIVATE-TOKEN": self.token}

    def check_repository(self) -> None:
        self.read(fields.Identified, self._project)

    def pull_state(self, number: int) -> PullState:
        return self.read(_MergeRequest, self._request(number)).pull_state()

    def line_remarks(self, number: int) -> list[Remark]:
        return [
            note.remark(discussion.notes[0].id if index else None, discussion.id)
            for discussion in self.read_all(_Discussion, f"{self._request(number)}/discussions")
            for index, note in enumerate(discussion.notes)
        ]

    def general_remarks(self, number: int) -> list[Remark]:
        return [note.remark() for note in self.read_all(fields.Note, f"{self._request(number)}/notes")]

    def reactions(self, number: int, remark: Remark) -> list[Opinion]:
        awards = self.read_all(fields.Reaction, f"{self._request(number)}/notes/{remark.id}/award_emoji")
        choices = [(award, _THUMBS.get(award.content.partition("_tone")[0])) for award in awards]
        return [Opinion(award.person, choice, award.created_at) for award, choice in choices if choice]

    def role_of(self, person: Person) -> Role:
        member = self.look_up(f"{self._project}/members/all/{quote(person.id, safe='')}") or {}
        level = member.get("access_level")
        if not isinstance(level, int) or level < _GUEST:
            return Role.OUTSIDER
        return Role.WRITER if level >= _DEVELOPER else Role.READER

    def post_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None:
        refs = self.read(_Diffed, self._request(number)).diff_refs
        if not refs or refs.head_sha != commit:
            raise Lagging
        for comment in comments:
            place = {"old_path": comment.old_path, "new_path": comment.path, "new_line": comment.line}
            position = {"position_type": "text", **refs.model_dump(), **place}
            discussion = {"body": comment.body, "position": position}
            self.call("POST", f"{self._request(number)}/discussions", discussion)

    def edit_line_comment(self, number: int, remark: Remark, body: str) -> None:
        thread = f"{self._request(number)}/discussions/{quote(remark.thread, safe='')}"
        with unless_missing():
            self.call("PUT", f"{thread}/notes/{remark.id}", {"body": body})
            return
        self.edit_general(number, remark.id, body)

    def post_general(self, number: int, body: str) -> int:
        return shaped(
            fields.Identified, self.call("POST", f"{self._request(number)}/notes", {"body": body})
        ).id

    def edit_general(self, number: int, comment_id: int, body: str) -> None:
        self.call("PUT", f"{self._request(number)}/notes/{comment_id}", {"body": body})

    def set_status(self, pull: PullRequest, status: CommitStatus) -> None:
        shown = {"name": STATUS_NAME, "description": status.description, "target_url": status.url}
        if pull.from_fork:
            # Without a ref GitLab looks for a branch that holds the commit, and only the fork has one.
            shown["ref"] = self.head_ref.format(pull.number)
        state = _STATES.get(status.state, status.state)
        try:
            self.call("POST", f"{self._project}/statuses/{status.commit}", {"state": state, **shown})
        except Refused as refusal:
            already_pending = state == "pending" and refusal.status == 400
            if not already_pending:
                raise


def _has_standard_signature(secret: bytes, headers: Mapping[str, str], body: bytes) -> bool:
    """A signing token's signature, as the Standard Webhooks specification defines it."""
    sent_at = headers.get("Webhook-Timestamp", "")
    if not (secret.startswith(b"whsec_") and sent_at.isdecimal()):
        return False
    try:
        key = base64.b64decode(secret.removeprefix(b"whsec_"), validate=True)
    except binascii.Error:
        return False
    signed = f"{headers.get('Webhook-Id', '')}.{sent_at}.".encode(errors="replace") + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    given = headers.get("Webhook-Signature", "").encode(errors="replace").split()
    is_recent = abs(time.time() - float(sent_at)) <= _SIGNATURE_SECONDS
    return is_recent and any(hmac.compare_digest(each, expected) for each in given)
