"""GitHub and GitHub Enterprise, with a token or as an App."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from mutweb.forges import fields, github_app
from mutweb.forges.errors import Refused
from mutweb.forges.github_style import THUMBS, GitHubStyle
from mutweb.forges.records import LineComment, Opinion, PullState, Remark
from mutweb.projects import encryption


class _ReviewComment(fields.Note):
    in_reply_to_id: int | None = None
    reactions: dict[str, Any] | None = None

    @property
    def may_have_thumbs(self) -> bool:
        return self.reactions is None or any(map(self.reactions.get, THUMBS))


class GitHub(GitHubStyle):
    default_url = "https://github.com"
    api_path = "/api/v3"
    delivery_headers = ("X-GitHub-Delivery",)
    event_headers = ("X-GitHub-Event",)
    signature_headers = ("X-Hub-Signature-256",)
    pull_page = "pull"
    git_username = "x-access-token"

    @property
    def _is_hosted(self) -> bool:
        """GitHub's own servers keep the API on a host of its own."""
        host = urlsplit(self.connection.url).hostname or ""
        return host in ("github.com", "api.github.com") or host.endswith(".ghe.com")

    @property
    def web_url(self) -> str:
        return super().web_url.replace("://api.", "://", 1) if self._is_hosted else super().web_url

    def api_roots(self) -> list[str]:
        if self._is_hosted:
            return [self.web_url.replace("://", "://api.", 1)]
        # The address is an Enterprise server's, or else that of the API itself, as behind a gateway.
        return list(dict.fromkeys([*super().api_roots(), self.connection.url]))

    @cached_property
    def token(self) -> str:
        if self.connection.app_id:
            return github_app.installation_token(self.connection, self.api)
        return encryption.decrypt(self.connection.encrypted_token)

    def headers(self) -> dict[str, str]:
        return github_app.headers(self.token)

    def pull_state(self, number: int) -> PullState:
        try:
            return super().pull_state(number)
        except Refused:
            # Every visit starts here, so this is where an App's revoked token shows.
            github_app.forget_token(self.connection)
            raise

    def line_remarks(self, number: int) -> list[Remark]:
        found = self.read_all(_ReviewComment, f"{self.repo}/pulls/{number}/comments")
        return [each.remark(each.in_reply_to_id, reactions=each.may_have_thumbs) for each in found]

    def reactions(self, number: int, remark: Remark) -> list[Opinion]:
        return self.thumbs(f"{self.repo}/pulls/comments/{remark.id}/reactions")

    def post_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None:
        placed = [{"path": one.path, "line": one.line, "side": "RIGHT", "body": one.body} for one in comments]
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": placed}
        self.call("POST", f"{self.repo}/pulls/{number}/reviews", review)

    def edit_line_comment(self, number: int, remark: Remark, body: str) -> None:
        self.call("PATCH", f"{self.repo}/pulls/comments/{remark.id}", {"body": body})
