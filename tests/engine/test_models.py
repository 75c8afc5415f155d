import pytest

from mutweb_engine import pipeline
from mutweb_engine.request import RunRequest


def declare(project, **functions):
    lines = [f'{key} = "{value}"' for key, value in functions.items()]
    return project.write("pyproject.toml", "\n".join(["[tool.mutweb.models.m]", *lines]))


def test_fuzzing_is_scored_by_class_and_repeats_with_its_seed(sample):
    project = sample("classifier")
    report = project.run(analyses=["model"]).report.to_json()
    findings = report["findings"]
    assert {finding["status"] for finding in findings} >= {"killed", "survived"}
    assert len({finding["id"] for finding in findings}) == len(findings)
    # With dropout left on, as `load` leaves it, the original would be near chance.
    assert all(finding["measures"]["original_accuracy"] > 0.85 for finding in findings)
    kept = []
    for finding in findings:
        measures = finding["measures"]
        assert (finding["status"] == "discarded") == (
            measures["accuracy"] < 0.9 * measures["original_accuracy"]
        )
        if finding["status"] != "discarded":
            assert (
                (finding["status"] == "killed") == bool(finding["rows"]) == bool(measures["killed_classes"])
            )
            kept.append(measures["killed_classes"])
    assert report["scores"] == {
        "test_strength": None,
        "model_test_strength": 100 * sum(kept) / (3 * len(kept)),
    }
    assert sum(finding["commented"] for finding in findings) == 1
    assert project.run(analyses=["model"]).report.to_json() == report
    assert project.run(analyses=["model"], seed=1).report.to_json() != report


@pytest.mark.parametrize(
    ("train", "data", "status"),
    [
        ("net:train", "net:train_data", "held"),
        ("net:train_favouring_zero", "net:train_data", "violated"),
        ("nearest:Nearest", "nearest:animals", "held"),
        ("nearest:Nearest", "nearest:only_cats", "skipped"),
    ],
)
def test_permute_labels(sample, train, data, status):
    project = declare(sample("classifier"), train=train, train_data=data, data=data)
    [finding] = project.run(analyses=["relations"]).report.findings
    assert (finding.operator, finding.status, finding.commented) == (
        "permute-labels",
        status,
        status == "violated",
    )


def test_a_violation_names_rows_and_the_users_own_labels(sample):
    data = "nearest:animals"
    project = declare(sample("classifier"), train="nearest:ForgetsCats", train_data=data, data=data)
    [finding] = project.run(analyses=["relations"]).report.findings
    assert finding.rows == [0, 1, 4]
    assert finding.evidence[-1]["rows"] == [[0, "dog", "cat"], [1, "dog", "cat"], [4, "horse", "dog"]]


@pytest.mark.parametrize(
    ("functions", "status", "reason"),
    [
        ({"load": "net:absent", "data": "net:test_data"}, "error", "net:absent raised AttributeError"),
        ({"load": "net:load", "data": "net:load"}, "error", "must return (inputs, targets)"),
        ({"load": "net:load", "data": "net:tied_data"}, "skipped", "no test input right"),
        ({"load": "nearest:animals", "data": "nearest:animals"}, "skipped", "not a torch.nn.Module"),
        ({"task": "regression", "load": "net:load", "data": "net:test_data"}, "skipped", "classification"),
    ],
)
def test_a_model_that_cannot_be_checked_says_why_and_has_no_score(sample, functions, status, reason):
    report = declare(sample("classifier"), **functions).run(analyses=["model"]).report
    [finding] = report.findings
    assert finding.status == status
    assert reason in finding.reason
    assert report.to_json()["scores"]["model_test_strength"] is None


def test_rows_are_the_data_sets_own_however_it_is_served(sample):
    project = sample("classifier").write(
        "served.py",
        "import net, torch\n"
        "def shuffled(): return torch.utils.data.DataLoader(net.test_data(), 7, shuffle=True)\n"
        "def arrays(): return [tensor.flip(0).numpy()[::-1] for tensor in net.test_data().tensors]\n",
    )
    rows = [
        [
            finding.rows
            for finding in declare(project, load="net:load", data=data)
            .run(analyses=["model"])
            .report.findings
        ]
        for data in ("net:test_data", "served:shuffled", "served:arrays")
    ]
    assert any(rows[0])
    assert rows[0] == rows[1] == rows[2]


def test_model_analyses_apply_when_the_change_touches_the_models_paths(sample):
    project = sample("classifier").commit()
    request = RunRequest(project.folder, "main")
    project.write("nearest.py", "A = 1\n")
    assert pipeline.applicable_analyses(request) == ["code"]
    project.write("net.py", "A = 1\n")
    assert pipeline.applicable_analyses(request) == ["code", "model", "relations"]
