"""Cancel, re-run, pause and the project's threshold, as a forge sees them."""

from mutweb.forges import merges
from mutweb.runs.models import Run
from mutweb.scores import thresholds
from mutweb_contract.findings import Status
from mutweb_engine.checkout import CommitDetails
from tests.service.builders import finished_run


def test_a_run_cancelled_by_hand_stays_so_until_asked_again(scene):
    scene.open_with_file()
    route = f"/api/v1/runs/{scene.pull.run_id}/"
    assert scene.api.post(f"{route}rerun/").status_code == 409
    assert scene.api.post(f"{route}cancel/").json()["state"] == "cancelled"
    scene.visit()
    assert (scene.states, scene.pull.status["state"]) == (["cancelled"], "cancelled")
    assert scene.api.post(f"{route}cancel/").status_code == 409
    assert scene.api.post(f"{route}rerun/").json()["id"] == scene.pull.run_id
    assert scene.states == ["cancelled", "queued"]


def test_a_paused_project_runs_its_pull_requests_once_resumed(scene):
    assert scene.api.post(f"{scene.route}pause/").json()["paused"]
    scene.open_with_file()
    scene.visit()
    assert (scene.states, "paused" in scene.pull.status["description"]) == ([], True)
    scene.api.post(f"{scene.route}resume/")
    assert scene.states == ["queued"]


def test_under_its_threshold_a_project_fails_weak_changes_and_its_default_branch(github, mutant):
    github.api.patch(f"{github.route}settings/", {"project_threshold": 60})
    half = [mutant(1), mutant(2, Status.KILLED)]
    finished_run(github.project, half, base="", head_commit=github.forge.head, trigger="merge")
    thresholds.send_due_statuses()
    thresholds.send_due_statuses()
    assert [status["state"] for status in github.forge.statuses] == ["failure"]
    finished_run(github.project, half[1:], base="", trigger="upload")
    for found, state in [(half, "failure"), (half[1:], "success")]:
        github.push({"other": state}) if state == "success" else github.open_with_file()
        github.finish(found)
        github.visit()
        assert github.pull.status["state"] == state


def test_the_inbox_holds_comments_until_they_are_answered(github, mutant, api, pages):
    github.open_with_file()
    github.finish([mutant(1), mutant(2)])
    for finding, left in zip(github.pull.run.findings.all(), [[1], []], strict=True):
        assert "no vote" in pages.get("/inbox/").text.partition("<main")[2]
        api.post(f"/api/v1/findings/{finding.pk}/feedback/", {"vote": "not_useful"})
        assert [item["comments"] for item in api.get("/api/v1/inbox/").json()["results"]] == left


def test_each_forges_merge_names_its_pull_request(github):
    github.open_with_file()
    number, head = github.pull.number, github.pull.head
    for message, parents, expected in [
        ("Merge pull request #12 from a/b\n\nTitle", [], 12),
        ("Merge pull request 'Title' (#13) from b into main", [], 13),
        ("Merge branch 'b' into 'main'\n\nSee merge request a/b!14\n", [], 14),
        ("Reworded by hand", ["0" * 40, head], number),
        ("Mend #15 (again)\n\nAs in (#16)", [head], None),
    ]:
        run = Run(project=github.project)
        merges.attribute(run, CommitDetails(None, parents, message))
        assert run.pull_number == expected
