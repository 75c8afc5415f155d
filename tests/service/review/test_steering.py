from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from mutweb.projects.models import Project
from mutweb.review import steering, votes, weights
from mutweb.review.models import Allowance, Choice
from mutweb.runs.models import Job, Run, State
from mutweb_contract.findings import Finding, Status
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings
from tests.service.builders import finished_run, mutant, reject


def prepared(project, shards=("code",), base="main", **settings):
    run = Run.objects.create(project=project, head="topic", base=base, base_commit="a", series="one")
    steering.pin(run, Settings(**settings))
    for shard in shards:
        Job.objects.create(run=run, analysis=shard)
    return run


def request_for(run, shard="code"):
    return steering.steered(RunRequest(Path(), analyses=[shard]), run)


def push(project, commit, found, series="one", **settings):
    return finished_run(project, found, settings=Settings(**settings), series=series, head_commit=commit)


def commented(run):
    return sorted(run.findings.filter(commented=True).values_list("line", flat=True))


def test_the_cap_holds_over_all_shards_and_the_rest_say_why(project):
    relation = Finding("r", "relations", "permute-labels", Status.VIOLATED, model="net", commented=True)
    run = push(project, "a", [*map(mutant, range(1, 4)), relation], max_comments=3)
    assert run.findings.filter(commented=True).count() == 3
    assert run.findings.get(commented=False).detail["passed_over"]


def test_of_the_shards_fill_ins_one_is_shown_and_it_stays_after_a_push(project):
    def tunable(line, appeal):
        return mutant(line, rule="tunable", measures={"exposed": 1, "appeal": appeal})

    run = push(project, "a", [tunable(1, 0.7), tunable(2, 1)])
    assert commented(run) == [2]
    assert "Another value may do" in run.findings.get(line=1).detail["passed_over"]
    assert commented(push(project, "b", [tunable(1, 0.7), tunable(2, 1), mutant(3)])) == [2, 3]


def test_a_whole_project_has_no_cap_and_votes_choose_none_of_its_work(project, member):
    reject(project, member, [mutant(1)])
    run = finished_run(project, list(map(mutant, range(1, 11))), base="", settings=Settings())
    assert commented(run) == list(range(2, 11))
    request = request_for(prepared(project, base=""))
    assert (request.weights, request.steering.rejected, request.budget_seconds) == ({}, frozenset(), 600)


def test_a_push_keeps_its_comments_and_another_change_does_not_inherit_them(project):
    push(project, "a", [mutant(1, operator="string")], max_comments=1)
    later = [mutant(1, operator="string"), mutant(2)]
    assert commented(push(project, "b", later, max_comments=1)) == [1]
    assert commented(push(project, "c", later, series="two", max_comments=1)) == [2]


def test_a_rejected_gap_never_returns_until_the_vote_is_undone(project, member):
    row = push(project, "a", [mutant(1, gap="g")]).findings.get()
    votes.cast(row, member, Choice.NOT_USEFUL)
    sibling = [mutant(5, gap="g", operator="logical")]
    assert commented(push(project, "b", sibling, series="two")) == []
    votes.undo(row, member)
    assert commented(push(project, "c", sibling, series="two")) == [5]


def test_a_comment_killed_by_a_later_push_is_one_quiet_fix(project, member):
    first = push(project, "a", [mutant(1), mutant(2, operator="string")], max_comments=1)
    killed = [mutant(1, Status.KILLED), mutant(2, Status.KILLED, operator="string")]
    push(project, "a", killed)
    push(project, "b", killed, series="two")
    assert not project.quiet_fixes.exists()

    assert commented(push(project, "b", killed)) == []
    push(project, "c", killed)
    top = weights.standings(project)[0]
    assert (project.quiet_fixes.count(), top.operator, top.quiet_fixes) == (1, "relational", 1)
    assert top.weight > 1

    votes.cast(first.findings.get(line=1), member, Choice.NOT_USEFUL)
    assert weights.weights_of(project) == {"relational": pytest.approx(0.8)}


def test_the_same_merge_base_gets_the_same_weights(project, member):
    assert prepared(project).weights == {}
    reject(project, member, [mutant(context="condition")])
    assert request_for(prepared(project)).weights == prepared(project).weights != {}


def test_shards_share_one_budget(project):
    run = prepared(project, ["code", "model"], budget=80)
    assert request_for(run).budget_seconds == 70
    run.jobs.filter(analysis="code").update(state=State.DONE)
    for spent, left in [(30, 50), (500, 10)]:
        Allowance.objects.update(started_at=timezone.now() - timedelta(seconds=spent))
        assert request_for(run, "model").budget_seconds == pytest.approx(left, abs=5)


def test_a_retried_shard_has_its_budget_again(project):
    run = prepared(project)
    request_for(run)
    Allowance.objects.update(started_at=timezone.now() - timedelta(days=1))
    assert request_for(run).budget_seconds == 600


def test_huge_settings_can_be_stored(project):
    assert request_for(prepared(project, max_comments=10**30, budget=float("inf"))).budget_seconds > 10**9


def judged(surviving_tests):
    """Mutants that survive just when that many tests run them."""
    return [
        mutant(n, Status.SURVIVED if n % 2 == surviving_tests else Status.KILLED, features={"tests": n % 2})
        for n in range(1, 61)
    ]


def test_prediction_reads_the_code_of_stored_mutants(project):
    def named(number, name, status):
        return replace(mutant(number, status, features={"tests": 1}), original=f"{name} = 1")

    stored = [named(n, "note", Status.SURVIVED) for n in range(1, 21)]
    finished_run(project, stored + [named(n, "total", Status.KILLED) for n in range(21, 41)])
    predict = request_for(prepared(project)).steering.predict
    note, total = predict([named(99, name, Status.SKIPPED) for name in ("note", "total")])
    assert note > 0.6 > 0.4 > total


def test_prediction_learns_from_the_project_or_else_its_team_and_never_another(project, outsider):
    def likelier():
        predict = request_for(prepared(project)).steering.predict
        chances = predict([mutant(status=Status.SKIPPED, features={"tests": tests}) for tests in (0, 1)])
        if not chances:
            return None
        assert max(chances) - min(chances) > 0.4
        return chances.index(max(chances))

    finished_run(Project.objects.create(team=outsider.teams.get(), name="foreign"), judged(0))
    finished_run(project, [mutant(line) for line in range(100, 130)])
    assert likelier() is None
    finished_run(Project.objects.create(team=project.team, name="sibling"), judged(0))
    assert likelier() == 0
    finished_run(project, judged(0))
    finished_run(project, judged(1))
    assert likelier() == 1
