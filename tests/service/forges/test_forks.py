import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from mutweb.forges.access import access_for
from mutweb.forges.models import PullRequest
from mutweb.runs import lifecycle
from mutweb.scores import thresholds
from mutweb_engine.checkout import Checkout
from mutweb_engine.errors import UsageError
from tests.service.builders import finished_run, mutant


def test_a_fork_waits_for_a_comment_from_someone_who_can_write(scene):
    scene.open(fork=True)
    scene.push()
    for who, words in [
        ("stranger", "mutweb approve"),
        ("reader", "mutweb approve"),
        ("writer", "> mutweb approve"),
    ]:
        scene.forge.add(who, words)
    scene.forge.add("writer", "Do not mutweb approve this.")
    scene.visit()
    assert scene.states == []
    assert "waits for approval" in scene.forge.statuses[-1]["description"]

    scene.forge.add("writer", "/mutweb approve\r\nLooks safe.")
    scene.visit()
    scene.push()
    assert (scene.states, scene.pull.approved_by) == (["cancelled", "queued"], "writer")
    family = "pull" if scene.forge.kind == "github" else "merge-requests"
    assert access_for(scene.pull.run).refs == [f"refs/{family}/7/head"]


@pytest.mark.parametrize("head", [{"repo": None}, {"ref": "refs/pull/7/head"}])
def test_a_deleted_fork_and_a_pull_request_with_no_branch_wait_too(github, head):
    event, payload = github.forge.pull_hook("opened")
    payload["pull_request"]["head"] |= head
    github.send(event, payload)
    assert (github.states, github.pull.waits_for) == ([], "approval")


def test_approval_by_the_api(github, api, api_as, outsider, client):
    github.open(fork=True)
    listed, approval = f"{github.route}pulls/", f"{github.route}pulls/7/approve/"
    assert api.get(listed).json()["results"][0]["waits_for"] == "approval"
    other = api_as(outsider)
    refused = [other.get(listed), other.post(approval), client.post(approval), api.get(approval)]
    assert ([answer.status_code for answer in refused], github.states) == ([404, 404, 401, 405], [])
    assert [api.post(approval).json()["approved_by"] for _ in range(2)] == ["ada", "ada"]
    assert github.states == ["queued"]


def test_approvals_lapse_when_the_project_moves_to_another_repository(github, api, api_as, administrator):
    github.open(fork=True)
    api.post(f"{github.route}pulls/7/approve/")
    for change, approved_by in [
        ({"silent": True}, "ada"),
        ({"repository": "acme/other", "token": "new"}, ""),
    ]:
        assert api_as(administrator).patch(github.route, {"forge": change}).status_code == 200
        assert github.pull.approved_by == approved_by


def test_approval_and_options_on_the_page(github, pages, pages_as, outsider, client):
    github.open(fork=True)
    project = github.project.get_absolute_url()
    page, approval = f"{project}forge/", f"{project}pulls/7/approve/"
    assert "from a fork waits" in pages.get(project).text
    assert approval in pages.get(page).text and github.webhook_url in pages.get(page).text
    other = pages_as(outsider)
    refused = [
        other.get(page),
        other.post(page),
        other.post(approval),
        client.post(approval),
        pages.get(approval),
    ]
    assert ([answer.status_code for answer in refused], github.states) == ([404, 404, 404, 302, 405], [])
    assert "approved by ada" in pages.post(approval, follow=True).text
    assert github.states == ["queued"]

    assert pages.post(page, {"threshold": "101"}).status_code == 400
    pages.post(page, {"threshold": "80", "silent": "on"})
    forge = github.api.get(github.route).json()["forge"]
    assert (forge["threshold"], forge["silent"], forge["drafts"]) == (80, True, False)


def test_a_forks_push_waits_for_its_webhook_since_the_ref_comes_late(scene):
    scene.open(fork=True)
    scene.api.post(f"{scene.route}pulls/7/approve/")
    scene.push(deliver=False)
    scene.visit()
    assert scene.states == ["queued"]
    for _ in range(3):
        scene.visit()
    assert scene.states == ["cancelled", "queued"]


def test_a_run_by_hand_fetches_no_commit_of_a_fork_until_it_is_approved(github, member, shop, tmp_path):
    earlier, head = (shop.git("commit-tree", "main^{tree}", "-p", "main", "-m", name) for name in "ab")
    github.open(fork=True)
    PullRequest.objects.update(head=head)

    def resolved(commit):
        access = replace(access_for(lifecycle.submit(github.project, member, commit)), public_only=False)
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        return Checkout.clone(shop.path.as_uri(), folder, lambda _: None, access).resolve(commit)

    for commit in (head, earlier):
        with pytest.raises(UsageError, match="not approved"):
            resolved(commit)
    assert resolved(merged := shop.git("rev-parse", "main")) == merged
    PullRequest.objects.update(approved_by="ada")
    PullRequest.objects.create(connection=github.pull.connection, number=8, head="8" * 40, from_fork=True)
    assert resolved(head) == head


def test_a_whole_run_by_hand_leaves_a_pull_requests_status_alone(github):
    github.api.patch(f"{github.route}settings/", {"project_threshold": 60})
    github.open()
    github.visit()
    before = len(github.forge.statuses)
    for commit, sent in [(github.pull.head, 0), ("c" * 40, 1)]:
        finished_run(github.project, [mutant()], base="", head_commit=commit)
        thresholds.send_due_statuses()
        assert len(github.forge.statuses) - before == sent
