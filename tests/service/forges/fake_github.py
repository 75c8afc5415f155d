"""GitHub Enterprise, as far as its documentation describes what mutweb uses."""

import hmac
import time
from collections import Counter

import jwt

from tests.service.forges import openapi
from tests.service.forges.fake_server import NAME, NUMBER, PEOPLE, FakeForge, Refusal, route

REPO = f"/repos/{NAME}"
PULL = f"{REPO}/pulls/{NUMBER}"


class FakeGitHub(FakeForge):
    kind, up, down, failure = "github", "+1", "-1", "failure"
    default_page = 30
    app_public_key = None

    def __init__(self, folder):
        super().__init__(folder)
        self.reviews = []
        openapi.description()

    def signed(self, event, body, delivery):
        signature = "sha256=" + hmac.digest(self.secret.encode(), body, "sha256").hex()
        return {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery, "X-Hub-Signature-256": signature}

    def pull_hook(self, action, before=""):
        pushed = {"before": before} if before else {}
        action = {"pushed": "synchronize", "ready": "ready_for_review"}.get(action, action)
        repository = {"full_name": NAME, "default_branch": "main"}
        return "pull_request", {
            "action": action,
            "pull_request": self.pull(),
            "repository": repository,
            **pushed,
        }

    def push_hook(self, ref, before, after):
        repository = {"full_name": NAME, "default_branch": "main"}
        return "push", {"ref": ref, "before": before, "after": after, "repository": repository}

    def comment_hook(self):
        return "pull_request_review_comment", {"action": "created", "pull_request": self.pull()}

    def next_page(self, page):
        return {"Link": f'<{self.url}/elsewhere?page={page}>; rel="next"'}

    def admit(self, method, path, query, headers, body):
        if not path.startswith("/api/v3/"):
            raise Refusal(404, "Not Found")
        path = path.removeprefix("/api/v3")
        openapi.check(method, path, query, body)
        given = headers.get("Authorization", "").removeprefix("Bearer ")
        if path.endswith(("/installation", "/access_tokens")):
            claims = jwt.decode(given, self.app_public_key, ["RS256"], issuer="42")
            assert claims["exp"] <= time.time() + 600
        elif given != self.token:
            raise Refusal(401, f"Bad credentials: {given}")
        if body and len(body.get("body", "")) > 65_536:
            raise Refusal(422, "Body is too long")
        return path

    def shown(self, comment):
        return {
            "id": comment.id,
            "body": comment.body,
            "user": {"id": PEOPLE[comment.author], "login": comment.author},
            "created_at": comment.at,
            "reactions": {"total_count": len(comment.reactions), **Counter(e for _, e in comment.reactions)},
            **({"in_reply_to_id": comment.reply_to} if comment.reply_to else {}),
        }

    @route("GET", f"{REPO}/installation")
    def installation(self, _):
        return {"id": 9}

    @route("POST", "/app/installations/9/access_tokens")
    def access_token(self, body):
        assert body == {"repositories": ["shop"]}
        return {"token": self.token, "expires_at": "2100-01-01T00:00:00Z"}

    @route("GET", PULL)
    def pull(self, _=None):
        head = {
            "sha": self.head,
            "ref": "shipping",
            "repo": {"full_name": "fork/shop" if self.fork else NAME},
        }
        base = {"ref": self.base, "repo": {"full_name": NAME}}
        fields = {"state": self.state, "draft": self.draft, "updated_at": self.updated_at}
        return {"number": NUMBER, "title": "Ship free", "head": head, "base": base, **fields}

    @route("POST", f"{PULL}/reviews")
    def review(self, body):
        assert (body["event"], body["commit_id"], bool(body["body"])) == ("COMMENT", self.head, True)
        added = self.added_lines()
        if any((each["path"], each["line"]) not in added for each in body["comments"]):
            raise Refusal(422, "Line could not be resolved")
        self.reviews.append(body)
        for each in body["comments"]:
            self.add("bot", each["body"], path=each["path"], line=each["line"])
        return {"id": len(self.reviews)}

    @route("GET", f"{PULL}/comments")
    def review_comments(self, _):
        return [self.shown(each) for each in self.comments if each.path]

    @route("GET", f"{REPO}/issues/{NUMBER}/comments")
    def issue_comments(self, _):
        return [self.shown(each) for each in self.comments if not each.path]

    @route("POST", f"{REPO}/issues/{NUMBER}/comments")
    def post_comment(self, body):
        return self.shown(self.add("bot", body["body"]))

    @route("PATCH", rf"{REPO}/(issues|pulls)/comments/(\d+)")
    def edit(self, body, family, comment_id):
        comment = self.comment(comment_id)
        assert (comment.author, bool(comment.path)) == ("bot", family == "pulls")
        comment.body = body["body"]
        return self.shown(comment)

    @route("GET", rf"{REPO}/pulls/comments/(\d+)/reactions")
    def reactions(self, _, comment_id):
        return [
            {
                "id": index,
                "user": {"id": PEOPLE[who], "login": who},
                "content": emoji,
                "created_at": self.tick(),
            }
            for index, (who, emoji) in enumerate(self.comment(comment_id).reactions, 1)
        ]

    @route("GET", rf"{REPO}/collaborators/(\w+)/permission")
    def permission(self, _, who):
        return {"permission": "write" if who in ("bot", "writer") else "read"}

    @route("GET", rf"{REPO}/collaborators/(\w+)")
    def collaborator(self, _, who):
        if who == "stranger":
            raise Refusal(404)

    @route("POST", rf"{REPO}/statuses/(\w+)")
    def status(self, body, commit):
        if len(body["description"]) > 140:
            raise Refusal(422, "description is too long")
        self.statuses.append({"commit": commit, **body})
        return body
