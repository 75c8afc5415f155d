"""The whole story on a real Gitea, with `mutweb serve` as a process and a private repository."""

import sys

import pytest

from tests.service import repositories
from tests.service.forges.gitea_server import gitea
from tests.service.servers import wait_for

REPO = "repos/owner/shop"
BOUNDARY_TEST = """import shop


def test_boundary():
    assert (shop.shipping(49), shop.shipping(50)) == (5, 0)
"""


class Story:
    def __init__(self, server, mutweb, folder):
        self.server, self.mutweb = server, mutweb
        server.call("owner", "POST", "user/repos", name="shop", private=True, default_branch="main")
        for name, permission in {"bot": "write", "writer": "write", "reader": "read"}.items():
            server.add_user(name)
            server.call("owner", "PUT", f"{REPO}/collaborators/{name}", permission=permission)
        scopes = ["write:repository", "write:issue"]
        self.token = server.call("bot", "POST", "users/bot/tokens", name="mutweb", scopes=scopes)["sha1"]
        self.repository = repositories.shop(folder)
        self.push("main")

        self.process = mutweb.serve()
        forge = {"kind": "gitea", "url": server.url, "repository": "owner/shop", "token": self.token}
        project = mutweb.call(
            "POST",
            "projects/",
            team=mutweb.call("POST", "teams/", name="Team")["id"],
            name="shop",
            repository=f"{server.url}/owner/shop.git",
            python=sys.executable,
            forge={**forge, "webhook_secret": "known to both"},
        )
        self.project = f"projects/{project['id']}"
        config = {"url": project["webhook_url"], "content_type": "json", "secret": "known to both"}
        hook = {"type": "gitea", "active": True, "events": ["push", "pull_request"], "config": config}
        server.call("owner", "POST", f"{REPO}/hooks", **hook)

    def push(self, branch, user="owner"):
        self.repository.git("push", self.server.remote(user, f"{user}/shop"), branch)
        return self.repository.git("rev-parse", branch)

    def read(self, route):
        return self.server.call("owner", "GET", f"{REPO}/{route}")

    def inline(self, number):
        reviews = []
        while page := self.read(f"pulls/{number}/reviews?page={len(reviews) + 1}&limit=1"):
            reviews += page
        ours = [review["id"] for review in reviews if review["user"]["login"] == "bot"]
        return [each for review in ours for each in self.read(f"pulls/{number}/reviews/{review}/comments")]

    def status(self, commit):
        return (self.read(f"commits/{commit}/status")["statuses"] or [{}])[0]

    def measured(self, commit):
        wait_for(lambda: self.status(commit).get("status") not in (None, "pending"), "the status")
        assert self.status(commit)["status"] == "success", self.status(commit)

    def votes(self):
        operators = self.mutweb.call("GET", f"{self.project}/operators/")
        return tuple(sum(each[choice] for each in operators) for choice in ("please_fix", "not_useful"))


@pytest.fixture
def story(on_postgres, tmp_path):
    with gitea() as server:
        yield Story(server, on_postgres, tmp_path / "shop")


def test_a_forks_pull_request_from_approval_to_merge(story):
    call = story.server.call
    call("reader", "POST", f"{REPO}/forks", name="shop")
    head = story.push("shipping", "reader")
    call(
        "reader", "POST", f"{REPO}/pulls", head="reader:shipping", base="main", title="Ship large orders free"
    )
    wait_for(lambda: "waits for approval" in story.status(head).get("description", ""), "the request")
    # What a request to post a review leaves behind when it fails halfway.
    left = {"path": "shop.py", "new_position": 7, "body": "<!-- mutweb 0 0 -->"}
    call("bot", "POST", f"{REPO}/pulls/1/reviews", event="PENDING", body="Half", comments=[left])
    call("reader", "POST", f"{REPO}/issues/1/comments", body="mutweb approve")
    call("writer", "POST", f"{REPO}/issues/1/comments", body="mutweb approve")
    story.measured(head)
    assert story.mutweb.call("GET", f"{story.project}/pulls/")["results"][0]["approved_by"] == "writer"

    [comment] = story.inline(1)
    assert (comment["path"], comment["position"]) == ("shop.py", 6)
    assert "amount >= 50" in comment["diff_hunk"] and "[Please fix](" in comment["body"]
    [summary] = [each for each in story.read("issues/1/comments") if each["user"]["login"] == "bot"]
    assert "No test runs these lines" in summary["body"]

    # Three reviews, so that the reply is on the second page.
    call("owner", "POST", f"{REPO}/pulls/1/reviews", event="COMMENT", body="Looking.")
    call("owner", "POST", f"{REPO}/issues/comments/{comment['id']}/reactions", content="+1")
    reply = {"path": "shop.py", "new_position": 6, "body": "Please fix."}
    call("writer", "POST", f"{REPO}/pulls/1/reviews", event="COMMENT", comments=[reply])
    wait_for(lambda: story.votes() == (2, 0), "the votes")

    story.repository.git("switch", "shipping")
    story.repository.commit({"test_boundary.py": BOUNDARY_TEST})
    story.measured(story.push("shipping", "reader"))
    [fixed] = story.inline(1)
    assert fixed["id"] == comment["id"]
    assert "**Fixed:**" in fixed["body"] and "test_boundary" in fixed["body"]
    [edited] = [each for each in story.read("issues/1/comments") if each["user"]["login"] == "bot"]
    assert edited["id"] == summary["id"] and "1 fixed" in edited["body"]
    assert story.votes() == (2, 0)

    wait_for(lambda: story.read("pulls/1")["mergeable"], "the merge check")
    wait_for(lambda: call("owner", "POST", f"{REPO}/pulls/1/merge", Do="merge") is None, "it", AssertionError)
    wait_for(lambda: story.mutweb.call("GET", "teams/1/scores/")["history"], "the default branch's score")
    runs = story.mutweb.call("GET", f"{story.project}/runs/")["results"]
    assert [(run["state"], run["base"]) for run in runs] == [
        ("done", None),
        ("done", "main"),
        ("done", "main"),
    ]
    assert story.token not in story.process.output
