"""A route or a field that a forge lacks costs only what cannot be done without it."""

import pytest

from mutweb.forges.models import PullRequest
from mutweb_contract.findings import Status
from tests.service.forges.test_publishing import behave, publish, push_and_publish, refuse


def test_a_pull_requests_number_may_be_only_at_the_top(github):
    event, payload = github.forge.pull_hook("opened")
    payload["number"] = payload["pull_request"].pop("number")
    assert (github.send(event, payload).status_code, github.states) == (202, ["queued"])


def test_a_push_from_the_known_head_is_believed_whatever_its_time(github):
    github.open()
    event, payload = github.push(deliver=False)
    payload["pull_request"]["updated_at"] = "2019-05-15T15:20:33Z"
    github.send(event, payload)
    assert github.states == ["cancelled", "queued"]


def test_a_reopening_is_believed_whatever_its_time(github):
    github.open()
    github.change("closed", state="closed")
    event, payload = github.change("reopened", deliver=False, state="open")
    payload["pull_request"]["updated_at"] = "2019-05-15T15:20:33Z"
    github.send(event, payload)
    assert github.states == ["cancelled", "queued"]
    github.change("closed", deliver=False, state="closed")
    github.visit()
    assert github.states == ["cancelled", "cancelled"]


def test_a_lost_push_is_mended_though_the_clock_did_not_move(scene):
    scene.open()
    scene.forge.head = scene.forge.repository.commit({})
    scene.visit()
    assert scene.states == ["queued"]
    for _ in range(3):
        scene.visit()
    assert (scene.pull.run.head, scene.pull.problem) == (scene.forge.head, "")


def test_without_a_list_of_reactions_replies_count_and_no_vote_is_lost(scene, mutant):
    publish(scene, [mutant()])
    [comment] = scene.forge.inline
    comment.reactions = [("writer", scene.forge.up)]
    scene.visit()
    scene.forge.before = refuse(404, only="/reactions" if scene.forge.kind == "github" else "/award_emoji")
    scene.forge.reply("reader", comment, "not useful")
    scene.visit()
    assert scene.votes == {"writer": "please_fix", "reader": "not_useful"}
    scene.forge.before = behave
    comment.reactions = []
    scene.visit()
    assert scene.votes == {"reader": "not_useful"}


@pytest.mark.parametrize(
    ("association", "may_ask", "counts"),
    [("COLLABORATOR", False, True), ("CONTRIBUTOR", False, False), ("MEMBER", True, False)],
)
def test_a_reply_tells_who_is_a_member_when_github_will_not(github, mutant, association, may_ask, counts):
    publish(github, [mutant()])
    shown = github.forge.shown
    github.forge.shown = lambda comment: shown(comment) | {"author_association": association}
    github.forge.before = behave if may_ask else refuse(403, only="/collaborators")
    github.forge.reply("stranger", github.forge.inline[0], "please fix")
    github.visit()
    assert bool(github.votes) is counts


def test_gitlab_edits_a_thread_as_a_note_too(gitlab, mutant):
    publish(gitlab, [mutant()])
    gitlab.forge.before = refuse(404, only="/discussions/")
    push_and_publish(gitlab, [mutant(2, Status.KILLED)])
    assert "Fixed" in gitlab.forge.inline[0].body


def test_a_summary_that_cannot_be_edited_is_not_posted_again(scene, mutant):
    publish(scene, [mutant()])
    [summary] = scene.forge.summaries
    scene.forge.before = refuse(404, only=f"s/{summary.id}")
    push_and_publish(scene, [mutant()])
    assert scene.forge.summaries == [summary] and "404" in scene.pull.problem


def test_an_api_that_lags_does_not_bring_a_cancelled_run_back(scene):
    scene.open()
    first = scene.forge.head
    second = scene.forge.head = scene.forge.repository.commit({})
    PullRequest.objects.update(failures=9)
    scene.send(*scene.forge.pull_hook("pushed", first))
    scene.forge.head = first
    scene.visit()
    assert (scene.states, scene.pull.head) == (["cancelled", "queued"], second)
