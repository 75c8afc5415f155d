"""Models, their versions and screenings, from a real run to the API and the pages."""

import json
import threading
from pathlib import Path

import pytest

from mutweb.runs.models import Job, Screening
from mutweb_worker import devices
from mutweb_worker.tasks import work
from tests.service.repositories import Repository, Runnable
from tests.service.working import run_to_its_end

NET = (Path(__file__).parents[1] / "projects/classifier/net.py").read_text()
DECLARED = """[tool.mutweb]
exclude = ["net.py"]
[tool.mutweb.models.points]
load = "net:load"
data = "net:test_data"
classes = ["red", "green", "blue"]
mutants = 20
relations = []
differential_checks = []
"""


def test_from_runs_to_versions_a_page_and_a_screening(project, member, api, pages, tmp_path):
    source = Repository(tmp_path / "source")
    source.commit({"net.py": NET, "pyproject.toml": DECLARED})
    first = run_to_its_end(project, member, "main", repository=str(source.path))
    source.commit(
        {"net.py": NET.replace("layer.weight.data = torch.eye(3)", "layer.weight.data = 2 * torch.eye(3)")}
    )
    change = run_to_its_end(project, member, "main", "main~1")

    [model] = api.get(f"/api/v1/projects/{project.pk}/models/").json()["results"]
    address = f"/api/v1/models/{model['id']}/"
    results = api.get(f"{address}results/").json()["results"]
    assert [each["run"] for each in results] == [change.pk, first.pk]
    assert len({each["version"]["digest"] for each in results}) == 2
    current = api.get(address).json()["current"]
    assert (current["run"], current["score"]) == (first.pk, first.scores["model_test_strength"])
    report = api.get(f"/api/v1/runs/{first.pk}/report/").json()
    assert [each["label"] for each in report["models"][0]["classes"]] == ["red", "green", "blue"]
    assert f"/models/{model['id']}/?run={change.pk}" in pages.get(change.get_absolute_url()).text
    assert "green" in pages.get(f"/models/{model['id']}/").text

    [comment] = change.findings.filter(commented=True)
    api.post(f"/api/v1/findings/{comment.pk}/feedback/", {"vote": "not_useful"})
    operators = api.get(f"/api/v1/projects/{project.pk}/operators/").json()
    assert next(each["weight"] for each in operators if each["operator"] == comment.operator) < 1

    def screened(inputs):
        posted = api.post(f"{address}screenings/", {"inputs": inputs})
        assert (posted.status_code, posted.json()["results"]) == (202, None)
        while job := Job.objects.filter(state="queued").first():
            work(job.pk)
        return api.get(f"/api/v1/screenings/{posted.json()['id']}/").json()

    done = screened([[0, 5, 0], [1, 1.001, 0]])
    assert [each["label"] for each in done["results"]] == ["green", "green"]
    assert done["results"][0]["verdict"] == "normal"
    assert done["results"][1]["label_change_rate"] > done["results"][0]["label_change_rate"]
    assert "of 2 inputs" in pages.get(f"/runs/{done['id']}/").text.partition("headline")[2]
    failed = screened([[1, 2]])
    assert (
        failed["state"] == "failed" and "does not take the inputs of the request" in failed["error"]["cause"]
    )
    assert [each.inputs for each in Screening.objects.all()] == [None, None]
    assert Screening.objects.first().version.calibration["threshold"] == done["threshold"]
    assert api.get(f"/api/v1/projects/{project.pk}/runs/").json()["count"] == 2
    assert (
        "screening"
        not in pages.get(project.get_absolute_url())
        .text.partition('id="runs"')[2]
        .partition("</form>")[2]
        .lower()
    )

    assert 'aria-label="Trend"' not in pages.get(f"/models/{model['id']}/").text
    run_to_its_end(project, member, "main")
    assert 'aria-label="Trend"' in pages.get(f"/models/{model['id']}/").text

    uploaded = api.post(f"/api/v1/projects/{project.pk}/uploads/", {**report, "findings": []})
    assert api.get(f"/api/v1/runs/{uploaded.json()['id']}/report/").json()["models"] == report["models"]


@pytest.mark.parametrize(
    "body",
    [
        *(
            json.dumps({"inputs": each})
            for each in ([], [[0]] * 1001, {}, {"a": [1], "b": [1, 2]}, ["\0"], 3)
        ),
        '{"inputs": [[NaN]]}',
        '{"inputs": ' + "[" * 5000 + "]" * 5000 + "}",
        "",
    ],
    ids=range(9),
)
def test_bad_inputs_are_refused_with_the_right_shape(body, project, api):
    model = project.declared_models.create(name="m")
    answer = api.generic("POST", f"/api/v1/models/{model.pk}/screenings/", body, "application/json")
    assert (answer.status_code, '{"inputs": [...]}' in answer.json()["detail"]) == (400, True)


def test_a_gpu_takes_one_job_at_a_time(tmp_path):
    waiting, got = threading.Event(), []

    def third():
        with devices.claimed(["0", "1"], tmp_path, lambda progress: waiting.set()) as variables:
            got.append(variables)

    with devices.claimed(["0", "1"], tmp_path, None) as first:
        with devices.claimed(["0", "1"], tmp_path, None) as second:
            (thread := threading.Thread(target=third)).start()
            assert waiting.wait(30) and not got
        thread.join()
    assert [each["CUDA_VISIBLE_DEVICES"] for each in (first, second, *got)] == ["0", "1", "1"]


@pytest.mark.parametrize(("on_base", "queue"), [("true", "gpu"), ("false", "cpu")])
def test_the_bases_gpu_setting_chooses_the_queue_of_the_tests(on_base, queue, project, member, tmp_path):
    source, tests = Runnable(tmp_path / "source"), "import lib\ndef test(): assert lib.one() == 1\n"
    source.commit({"test_lib.py": tests, "pyproject.toml": f"[tool.mutweb]\ngpu = {on_base}\n"})
    source.commit({"lib.py": "def one():\n    return 1\n", "pyproject.toml": "[tool.mutweb]\ngpu = true\n"})
    run = run_to_its_end(project, member, "main", "main~1", repository=str(source.path))
    assert (run.state, run.jobs.get(analysis="code").queue) == ("done", queue)
