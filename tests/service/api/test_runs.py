import pytest

from mutweb import limits
from mutweb.runs import lifecycle
from mutweb_contract import evidence
from mutweb_contract.findings import Status
from tests.service.builders import finished_run, mutant


def test_a_submitted_run_is_queued_and_has_no_report_yet(api, project):
    made = api.post(f"/api/v1/projects/{project.pk}/runs/", {"head": "shipping", "base": None})
    run = api.get(f"/api/v1/runs/{made.json()['id']}/").json()
    assert (made.status_code, run["state"], run["base"]) == (201, "queued", None)
    assert run["url"] == f"http://testserver/runs/{run['id']}/"
    assert [(job["step"], job["queue"]) for job in run["progress"]] == [("prepare", "cpu")]
    assert run["warning"] is None
    assert api.get(f"/api/v1/projects/{project.pk}/runs/").json()["results"] == [run]
    assert api.get(f"/api/v1/runs/{run['id']}/report/").status_code == 409


@pytest.mark.parametrize(
    "body", [{}, {"head": "--all"}, {"head": "a", "base": "-b"}, {"head": "x" * 256}, []]
)
def test_bad_refs_start_nothing(api, project, body):
    assert api.post(f"/api/v1/projects/{project.pk}/runs/", body).status_code == 400
    assert not project.runs.exists()


def test_unfinished_runs_are_limited(api, project, monkeypatch):
    monkeypatch.setattr(limits, "UNFINISHED_RUNS_PER_PROJECT", 1)
    lifecycle.submit(project, None, "main", trigger="screening")
    with pytest.raises(lifecycle.TooManyRuns):
        lifecycle.submit(project, None, "main", trigger="screening")
    answers = [api.post(f"/api/v1/projects/{project.pk}/runs/", {"head": "main"}) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 429]


def test_the_report_gives_back_each_finding_with_its_key(api, project):
    found = [mutant(1), mutant(2, Status.KILLED, killed_by=["test_shop.py::test_it"])]
    report = api.get(f"/api/v1/runs/{finished_run(project, found).pk}/report/").json()
    assert (report["version"], report["scores"]) == (1, {"test_strength": 50, "model_test_strength": None})
    assert api.get(f"/api/v1/findings/{report['findings'][0]['key']}/").json() == report["findings"][0]
    for each in report["findings"]:
        del each["key"]
    assert report["findings"] == [finding.to_json() for finding in found]


def test_what_postgres_refuses_is_still_stored(api, project):
    huge = [evidence.log("Output", "x" * limits.EVIDENCE_BYTES_PER_FINDING)]
    run = finished_run(project, [mutant(reason="a\0b\udcff", measures={"loss": float("nan")}, evidence=huge)])
    [stored] = api.get(f"/api/v1/runs/{run.pk}/report/").json()["findings"]
    assert (stored["reason"], stored["measures"]) == ("a\ufffdb\ufffd", {"loss": None})
    assert [block["title"] for block in stored["evidence"]] == ["Evidence left out"]
