"""Gitea, and Forgejo, which keeps its API and headers."""

from collections.abc import Sequence

from mutweb.forges import fields, markers
from mutweb.forges.github_style import GitHubStyle
from mutweb.forges.models import Role
from mutweb.forges.records import LineComment, Opinion, Person, Remark


class _Review(fields.Identified):
    state: fields.Text = ""
    comments_count: int | None = None


class _ReviewComment(fields.Note):
    pull_request_review_id: int | None = None
    path: fields.Text = ""
    position: int | None = None


class Gitea(GitHubStyle):
    api_path = "/api/v1"
    page_size = "limit=50"
    delivery_headers = ("X-Gitea-Delivery", "X-Forgejo-Delivery")
    event_headers = ("X-Gitea-Event", "X-Forgejo-Event")
    signature_headers = ("X-Gitea-Signature", "X-Forgejo-Signature")
    draft_prefixes = ("WIP:", "[WIP]")
    pull_page = "pulls"

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"token {self.token}"}

    def line_remarks(self, number: int) -> list[Remark]:
        found = [each for comments in self._reviews(number, pending=False).values() for each in comments]
        marked = [each for each in found if markers.has_one(each.body)]
        return [each.remark(_answered(each, marked)) for each in found]

    def reactions(self, number: int, remark: Remark) -> list[Opinion]:
        return self.thumbs(f"{self.repo}/issues/comments/{remark.id}/reactions")

    def role_of(self, person: Person) -> Role:
        if (role := super().role_of(person)) == Role.WRITER:
            return role
        # Only a repository's administrator may ask for a permission, but anyone for those who can write.
        writers = self.read_all(fields.User, f"{self.repo}/assignees")
        return Role.WRITER if any(str(writer.id) == person.id for writer in writers) else role

    def post_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None:
        reviews = f"{self.repo}/pulls/{number}/reviews"
        # A request that failed halfway leaves its comments pending, and they would go out with these.
        for review_id, left in self._reviews(number, pending=True).items():
            if left and all(markers.has_one(each.body) for each in left):
                self.call("DELETE", f"{reviews}/{review_id}")
        placed = [{"path": one.path, "new_position": one.line, "body": one.body} for one in comments]
        self.call(
            "POST", reviews, {"commit_id": commit, "event": "COMMENT", "body": body, "comments": placed}
        )

    def edit_line_comment(self, number: int, remark: Remark, body: str) -> None:
        self.edit_general(number, remark.id, body)

    def _reviews(self, number: int, pending: bool) -> dict[int, list[_ReviewComment]]:
        reviews = f"{self.repo}/pulls/{number}/reviews"
        return {
            review.id: self.read_all(_ReviewComment, f"{reviews}/{review.id}/comments")
            for review in self.read_all(_Review, reviews)
            if (review.state == "PENDING") == pending and review.comments_count != 0
        }


def _answered(reply: _ReviewComment, marked: Sequence[_ReviewComment]) -> int | None:
    """Gitea has no threads: a reply is a later comment on the line, and may be in the same review."""
    above = [one for one in marked if (one.path, one.position) == (reply.path, reply.position)]
    ranked = [(one.pull_request_review_id == reply.pull_request_review_id, one.id) for one in above]
    return max((rank for rank in ranked if rank[1] < reply.id), default=(False, None))[1]
