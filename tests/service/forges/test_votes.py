import re

import pytest
from django.test import Client

from mutweb.accounts.models import User
from tests.service.forges.test_publishing import publish


@pytest.fixture
def comment(scene, mutant):
    publish(scene, [mutant(2), mutant(3)])
    return scene.forge.inline[0]


@pytest.fixture
def link(github, mutant):
    publish(github, [mutant()])
    return re.search(r"\[Not useful\]\(http://testserver(.*?)\)", github.forge.inline[0].body)[1]


def test_thumbs_count_from_members_only_and_can_be_taken_back(scene, comment, mutant):
    up, down = scene.forge.up, scene.forge.down
    comment.reactions = [
        ("writer", up),
        ("reader", down),
        ("stranger", down),
        ("bot", up),
        ("reader", "eyes"),
    ]
    scene.visit()
    assert scene.votes == {"writer": "please_fix", "reader": "not_useful", "bot": "please_fix"}
    assert {vote.fingerprint for vote in scene.project.votes.all()} == {mutant(2).id}
    comment.reactions = [("writer", up), ("writer", down)]
    scene.visit()
    assert scene.votes == {"writer": "not_useful"}


def test_replies_count_when_they_begin_with_the_words(scene, comment):
    scene.forge.reply("writer", comment, "not useful")
    scene.forge.reply("writer", comment, f"> {comment.body.splitlines()[-1]}\n\n**Please fix**, it matters.")
    scene.forge.reply("reader", comment, "I would not say not useful, or please fix.")
    scene.forge.reply("stranger", comment, "not useful")
    scene.forge.reply("reader", scene.forge.add("writer", "Odd.", path="values.py", line=9), "please fix")
    scene.send(*scene.forge.comment_hook())
    scene.visit()
    assert scene.votes == {"writer": "please_fix"}


def test_a_voter_from_the_forge_is_no_way_in(scene, comment):
    comment.reactions = [("writer", scene.forge.up), ("stranger", scene.forge.up)]
    scene.visit()
    user = User.objects.get(forge_account__isnull=False)
    assert not (user.is_active or user.has_usable_password() or user.teams.exists())
    asked = len([path for _, path in scene.forge.requests if re.search("collaborators|members", path)])
    scene.visit()
    assert (
        len([path for _, path in scene.forge.requests if re.search("collaborators|members", path)]) == asked
    )
    assert scene.pull.due_at is not None


def test_a_link_votes_only_once_it_is_confirmed(github, link, pages):
    assert "Vote Not useful on this comment?" in pages.get(link).text
    assert github.votes == {}
    assert "You voted Not useful" in pages.post(link, {"vote": "not_useful"}, follow=True).text
    assert github.votes == {"ada": "not_useful"}
    assert pages.post(link, {"vote": "maybe"}).status_code == 400
    pages.post(link, {"vote": "undo"})
    assert github.votes == {}


def test_others_learn_how_to_react_and_nothing_else(github, link, client, pages_as, outsider, member):
    for visitor, statuses in ((client, (200, 403)), (pages_as(outsider), (404, 404))):
        page = visitor.get(link)
        assert (page.status_code, visitor.post(link, {"vote": "not_useful"}).status_code) == statuses
        assert "thumbs down" in page.text and "values.py" not in page.text and "acme" not in page.text
    without_token = Client(enforce_csrf_checks=True)
    without_token.force_login(member)
    assert without_token.post(link, {"vote": "not_useful"}).status_code == 403
    assert github.votes == {}
