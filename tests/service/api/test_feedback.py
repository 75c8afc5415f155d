import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb.projects.models import Project
from mutweb.review.weights import weight, weights_of
from tests.service.builders import finished_run, mutant


def feedback_url(project):
    return f"/api/v1/findings/{finished_run(project, [mutant()]).findings.get().pk}/feedback/"


def standing(api, project):
    listed = api.get(f"/api/v1/projects/{project.pk}/operators/").json()[0]
    return listed["please_fix"], listed["not_useful"], listed["weight"]


def test_a_vote_can_be_repeated_changed_and_undone(api, project):
    url = feedback_url(project)
    for _ in range(2):
        assert api.post(url, {"vote": "please_fix"}).json()["vote"] == "please_fix"
    assert standing(api, project) == (1, 0, pytest.approx(1.2))
    api.post(url, {"vote": "not_useful"})
    assert standing(api, project) == (0, 1, pytest.approx(0.8))
    assert api.delete(url).status_code == 204
    assert standing(api, project) == (0, 0, 1)


def test_a_vote_holds_across_runs_but_not_across_users_or_projects(api, api_as, administrator, project):
    api.post(feedback_url(project), {"vote": "not_useful"})
    project.runs.all().delete()
    later = feedback_url(project)
    assert api.get(later).json() == {"vote": "not_useful", "please_fix": 0, "not_useful": 1}
    assert api_as(administrator).get(later).json() == {"vote": None, "please_fix": 0, "not_useful": 1}

    other = Project.objects.create(team=project.team, name="other", repository="/other")
    assert api.get(feedback_url(other)).json()["vote"] is None
    assert weights_of(other) == {}


def test_an_unknown_vote_is_refused(api, project):
    assert api.post(feedback_url(project), {"vote": "maybe"}).status_code == 400


def test_not_useful_takes_a_reason_which_only_its_writer_gets_back(api, api_as, administrator, project):
    url = feedback_url(project)
    assert api.post(url, {"vote": "not_useful", "reason": "Only a log."}).json()["reason"] == "Only a log."
    assert api.post(url, {"vote": "not_useful"}).json()["reason"] == "Only a log."
    assert "reason" not in api_as(administrator).get(url).json()
    assert "reason" not in api.post(url, {"vote": "please_fix", "reason": "Stale."}).json()


@pytest.mark.parametrize("reason", ["x" * 501, "a\0b", ["a list"]])
def test_a_bad_reason_casts_nothing(api, project, reason):
    assert api.post(feedback_url(project), {"vote": "not_useful", "reason": reason}).status_code == 400
    assert not project.votes.exists()


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 10_000), st.integers(0, 10_000))
def test_every_vote_moves_the_weight_its_own_way(fix, useless):
    assert 0 < weight(fix, useless + 1) < weight(fix, useless) < weight(fix + 1, useless) < 2
