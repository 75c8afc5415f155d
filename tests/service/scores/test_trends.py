from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from mutweb.accounts.models import Membership
from mutweb.projects.models import Project
from mutweb.review import votes
from mutweb.review.models import Choice
from mutweb.runs import model_results
from mutweb.runs.models import Run, RunFile
from mutweb.scores import scheduled, summaries
from mutweb_contract.findings import Status
from mutweb_contract.model_summary import ModelSummary
from tests.service.builders import finished_run, mutant, new_file
from tests.service.repositories import SHIPPING, TEST_SHIPPING, TEST_TOTAL, TOTAL, Runnable
from tests.service.working import run_to_its_end


def scored(project, caught, days_ago=0, total=4, **fields):
    found = [mutant(n, Status.KILLED if n <= caught else Status.SURVIVED) for n in range(1, total + 1)]
    when = timezone.now() - timedelta(days_ago)
    return finished_run(project, fields.pop("found", found), base="", committed_at=when, **fields)


def results(api, project, route):
    return api.get(f"/api/v1/projects/{project.pk}/{route}").json()["results"]


def test_the_trend_follows_commits_and_not_runs_or_changes(project, api, pages):
    scored(project, 3, days_ago=1, title="Test more", pull_number=12)
    scored(project, 1, days_ago=5)
    finished_run(project, [mutant()])
    assert [each["test_strength"] for each in results(api, project, "scores/")] == [75, 25]
    [move] = results(api, project, "moves/")
    assert (move["pull_number"], move["changes"]) == (12, {"test_strength": 50})
    for address in (project.get_absolute_url(), f"/teams/{project.team_id}/"):
        assert "#12 Test more" in pages.get(address).text


def test_another_branch_is_left_out_once_the_default_is_named(project, api):
    scored(project, 1, days_ago=1, trigger="schedule")
    scored(project, 4)
    api.patch(f"/api/v1/projects/{project.pk}/settings/", {"default_branch": "refs/heads/main"})
    assert [each["test_strength"] for each in results(api, project, "scores/")] == [25]


def test_a_sample_shows_its_interval_and_noise_moves_nothing(project, api, pages):
    unseen = [mutant(n, Status.SKIPPED, measures={"left_to_chance": 1}) for n in range(11, 100)]
    for caught in (5, 7):
        seen = [mutant(n, Status.KILLED if n <= caught else Status.SURVIVED) for n in range(1, 11)]
        scored(project, caught, found=seen + unseen)
    assert "≈70%" in (text := pages.get(project.get_absolute_url()).text)
    assert "sampled: 40.9% to 88.6%" in text
    assert results(api, project, "moves/") == []


def test_folders_files_and_owners(project, api, pages):
    paths = ["src/a/one.py", "src/a/two.py", "src/b.py", "top.py"]
    found = [mutant(1, Status.KILLED, path) for path in paths] + [mutant(2, path=paths[0])]
    owners = RunFile(path=".github/CODEOWNERS", source="/src/ @zed\r\nsrc/a/ @Amy @zed\r\n")
    scored(project, 0, found=found, files=[owners, new_file(paths[0])])

    def listed(route):
        return [(each["path"], each["caught"], each["survived"]) for each in results(api, project, route)]

    assert listed("files/") == [("src", 3, 1), ("top.py", 1, 0)]
    assert listed("files/?folder=src&owner=@amy") == [("src/a", 2, 1)]
    assert listed("files/?search=TWO") == [("src/a/two.py", 1, 0)]
    assert listed("owners/") == [("@Amy", 2, 1), ("@zed", 3, 1), ("none", 1, 0)]
    source = pages.get(f"/projects/{project.pk}/files/?path={paths[0]}").text
    assert source.index(">1 of 1<") < source.index(">0 of 1<") < source.index("No test fails")


def test_a_please_fix_is_open_until_a_run_catches_it(project, api, member):
    def open_lines():
        return [each["line"] for each in api.get("/api/v1/fixes/").json()["results"]]

    change = finished_run(project, [mutant(8), mutant(9)], series="main..topic")
    whole = scored(project, 0, days_ago=1, total=2)
    for finding in [*whole.findings.order_by("line"), *change.findings.order_by("line")]:
        votes.cast(finding, member, Choice.PLEASE_FIX)
    assert open_lines() == [1, 2, 8, 9]
    scored(project, 1, total=2)
    assert open_lines() == [2, 8, 9]
    finished_run(project, [mutant(8, Status.KILLED), mutant(9, Status.SKIPPED)], series="main..topic")
    assert open_lines() == [2, 9]
    scored(project, 0, total=2)
    assert open_lines() == [1, 2, 9]


def test_usefulness_and_waiting_time(project, api, member):
    run = finished_run(project, [mutant(line) for line in range(1, 6)])
    for finding, choice in zip(
        run.findings.all(), [Choice.NOT_USEFUL] + 3 * [Choice.PLEASE_FIX], strict=False
    ):
        votes.cast(finding, member, choice)
    Run.objects.filter(pk=run.pk).update(created_at=timezone.now() - timedelta(seconds=90))
    run.refresh_from_db()
    summaries.on_published(run)
    shown = api.get(f"/api/v1/projects/{project.pk}/activity/").json()
    assert (shown["useful_share"], shown["median_seconds"]) == (75, pytest.approx(90, abs=20))


def test_a_badge_opens_only_with_its_present_key(project, api, client):
    route = f"/api/v1/projects/{project.pk}/badge/"
    first = api.post(route).json()["badge_url"]
    assert "test strength: \N{EN DASH}" in client.get(first).text
    scored(project, 3)
    assert ElementTree.fromstring(client.get(first).text).get("aria-label") == "test strength: 75%"
    second = api.post(route).json()["badge_url"]
    assert [client.get(each).status_code for each in (first, second)] == [404, 200]
    api.delete(route)
    assert client.get(second).status_code == 404


def test_the_schedule_starts_one_run_a_period_unless_paused(project):
    Project.objects.update(schedule="daily", paused=True, created_at=timezone.now() - timedelta(2))
    scheduled.submit_due()
    assert not project.runs.exists()
    Project.objects.update(paused=False, default_branch="main")
    for hours, expected in [(0, 1), (23, 1), (25, 2)]:
        project.runs.update(state="done", created_at=timezone.now() - timedelta(hours=hours))
        scheduled.submit_due()
        assert list(project.runs.values_list("head", "trigger")) == [("main", "schedule")] * expected


def test_a_merge_names_its_pull_request_and_reuses_what_still_holds(project, member, tmp_path):
    repository = Runnable(tmp_path / "shop")
    files = {"shop.py": TOTAL + SHIPPING, "test_shop.py": TEST_TOTAL + TEST_SHIPPING, "CODEOWNERS": "* @a\n"}
    repository.commit(files)
    first = run_to_its_end(project, member, "main", repository=str(repository.path))
    boundary = "\n\ndef test_boundary():\n    assert shop.shipping(50) == 0\n"
    repository.commit({"test_shop.py": files["test_shop.py"] + boundary}, "Test the boundary (#41)")
    second = run_to_its_end(project, member, "main")
    assert (second.pull_number, second.breakdown.owners) == (41, {"shop.py": ["@a"]})
    assert second.scores["test_strength"] > first.scores["test_strength"]
    reused = second.findings.filter(detail__measures__reused=1).values_list("fingerprint", flat=True)
    assert set(reused) == set(first.findings.filter(status="killed").values_list("fingerprint", flat=True))


def test_what_the_last_release_stored_gets_an_owner_and_a_trend(project, member, api):
    def migrate(targets):
        connection.check_constraints()
        executor = MigrationExecutor(connection)
        executor.migrate(targets or executor.loader.graph.leaf_nodes())

    scored(project, 3)
    released = {"scores": None, "forges": "0001_initial", "runs": "0003_describe_earlier_runs"}
    released |= {"projects": "0002_encrypted_credentials", "accounts": "0001_initial"}
    for target in released.items():
        migrate([target])
    migrate(None)
    summaries.on_migrated()
    assert Membership.objects.get(user=member).role == "owner"
    assert [each["test_strength"] for each in results(api, project, "scores/")] == [75]
    assert [each["path"] for each in results(api, project, "files/")] == ["shop.py"]


def test_a_commit_id_counts_only_if_the_default_branch_holds_it(project, member, api, shop):
    for branch in ("main", "shipping"):
        run_to_its_end(project, member, shop.git("rev-parse", branch), default_branch="main")
    assert list(project.runs.values_list("state", "unmerged")) == [("done", True), ("done", False)]
    assert [each["test_strength"] for each in results(api, project, "scores/")] == [100]


def test_a_please_fix_with_no_pull_request_closes_when_its_merged_code_goes(project, api, member):
    change = finished_run(project, [mutant(8), mutant(9)], series="main..topic")
    for finding in change.findings.all():
        votes.cast(finding, member, Choice.PLEASE_FIX)
    scored(project, 0, found=[mutant(8)])
    scored(project, 0, found=[mutant(1)])
    assert [each["line"] for each in api.get("/api/v1/fixes/").json()["results"]] == [9]


def test_a_models_current_result_is_the_default_branchs_newest(project):
    def result(score, **fields):
        summary = ModelSummary("net", "classification", str(score), "Net", 1, "cpu", 9, 9, 9, score, 0.9)
        scored(project, 0, models=[summary], **fields)
        return model_results.current(project.declared_models.get()).score

    Project.objects.update(default_branch="main")
    assert result(10, days_ago=-900, trigger="merge") == 10
    assert result(20, trigger="merge") == 20
    assert result(30) == 20
    assert [each.score for each in model_results.of_whole_project(project.declared_models.get())] == [20, 10]
