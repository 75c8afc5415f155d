from datetime import timedelta

import pytest
from django.utils import timezone

from mutweb.projects.models import Project
from mutweb.review import weights
from mutweb_engine.settings import Settings
from tests.service.builders import finished_run, mutant, reject


def weight_in(project):
    return next(each.weight for each in weights.standings(project) if each.operator == "relational")


def test_votes_reach_the_teams_other_projects_and_less_so_other_teams(project, member, outsider):
    sibling = Project.objects.create(team=project.team, name="sibling")
    foreign = Project.objects.create(team=outsider.teams.get(), name="foreign")
    reject(project, member, [mutant(line) for line in range(1, 11)])
    assert weight_in(project) < weight_in(sibling) < weight_in(foreign) < 1


def test_another_team_learns_no_names_and_no_words(project, member, outsider, api_as, pages_as):
    private = [{"operator": "private-check"}, {"context": "private"}, {"callee": "private.call"}] * 7
    reject(project, member, [mutant(line, **each) for line, each in enumerate(private, 1)], "private words")
    foreign = Project.objects.create(team=outsider.teams.get(), name="foreign")
    run, api, pages = (
        finished_run(foreign, [mutant()], settings=Settings()),
        api_as(outsider),
        pages_as(outsider),
    )
    assert set(run.weights) == {"relational"}
    assert run.findings.get().commented
    for part in ("operators/", "operators/?name=relational", "rules/", ""):
        route = f"/projects/{foreign.pk}/{part}"
        for answer in (api.get(f"/api/v1{route}"), pages.get(route)):
            assert answer.status_code == 200
            assert "private" not in answer.text
            assert "Checkout" not in answer.text


def test_an_old_vote_has_faded_and_repeating_it_does_not_renew_it(project, member):
    reject(project, member, [mutant()])
    project.votes.update(cast_at=timezone.now() - timedelta(days=120))
    reject(project, member, [mutant()])
    assert weight_in(project) == pytest.approx(2 * 2 / 4.25)


def test_history_falls_at_the_votes_and_drifts_back(project, member):
    assert weights.history(project, "relational") == []
    reject(project, member, [mutant(line) for line in range(1, 5)])
    project.votes.update(cast_at=timezone.now() - timedelta(days=60))
    before, *since = [weight for _, weight in weights.history(project, "relational")]
    assert (before, since[0], since[-1]) == (1, pytest.approx(0.5), weight_in(project))
    assert since == sorted(since)
