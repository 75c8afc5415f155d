import pytest

from mutweb.review import rules, votes
from mutweb.review.models import Choice
from mutweb_contract.findings import Status
from mutweb_engine.settings import Settings
from mutweb_engine.steering import Mute
from tests.service.builders import finished_run, mutant, reject


def proposed(project):
    return [each.mute for each in rules.proposals(project)]


@pytest.mark.parametrize(
    ("fields", "needed", "mute"),
    [
        ({"callee": "audit.record"}, 3, Mute(callee="audit.record")),
        ({"context": "default"}, 3, Mute("relational", "default")),
        ({}, 6, Mute("relational")),
    ],
)
def test_repeated_rejections_propose_a_rule(project, member, fields, needed, mute):
    reject(project, member, [mutant(line, **fields) for line in range(1, needed)])
    assert proposed(project) == []
    reject(project, member, [mutant(needed, **fields)])
    assert proposed(project) == [mute]


def test_one_expression_or_a_disputed_kind_proposes_nothing(project, member, administrator):
    reject(project, member, [mutant(line, callee="a", gap="same") for line in (1, 2, 3)])
    reject(project, member, [mutant(line, callee="b", operator="string") for line in (4, 5, 6)])
    liked = finished_run(project, [mutant(7, callee="b")]).findings.get()
    votes.cast(liked, administrator, Choice.PLEASE_FIX)
    assert proposed(project) == []


def test_through_the_api_a_rule_hides_comments_and_changes_no_score(api, project, member):
    def next_run():
        found = [mutant(8, callee="audit.record"), mutant(9, Status.KILLED)]
        run = finished_run(project, found, settings=Settings())
        return run.findings.filter(commented=True).count(), run.scores["test_strength"]

    url, rule = f"/api/v1/projects/{project.pk}/rules/", {"callee": "audit.record"}
    assert api.post(url, rule).status_code == 409
    reject(project, member, [mutant(line, **rule) for line in (1, 2, 3)], "Only an audit trail.")
    [proposal] = api.get(url).json()["proposed"]
    assert (proposal["rejections"], proposal["reasons"]) == (3, ["Only an audit trail."])
    assert next_run() == (1, 50)

    for _ in range(2):
        listed = api.post(url, proposal).json()
    assert (listed["proposed"], [each["callee"] for each in listed["accepted"]]) == ([], ["audit.record"])
    assert next_run() == (0, 50)

    assert api.delete(f"{url}?callee=audit.record").status_code == 204
    assert next_run() == (1, 50)


def test_a_wide_rule_covers_narrower_proposals(project, member):
    reject(project, member, [mutant(line, context="default") for line in range(1, 7)])
    assert len(proposed(project)) == 2
    assert rules.accept(project, Mute("relational"), member)
    assert proposed(project) == []


def test_bad_input_and_other_teams_are_refused(api, api_as, outsider, project, member):
    url = f"/api/v1/projects/{project.pk}/rules/"
    reject(project, member, [mutant(line, callee="a") for line in (1, 2, 3)])
    assert [api.post(url, body).status_code for body in ({}, [1], {"callee": "a\0"})] == [400] * 3
    for method in ("get", "post", "delete"):
        assert getattr(api_as(outsider), method)(url, {"callee": "a"}).status_code == 404
    assert not rules.may_decide(outsider, project)
    assert not project.accepted_rules.exists()
