"""Models and data as people have them."""

import sys
from collections import UserDict
from types import FunctionType, SimpleNamespace

import pytest
import torch
from safetensors.torch import save_model
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from mutweb_contract.model_messages import ModelAnswer
from mutweb_runner import declared
from mutweb_runner.models import loading, measuring
from tests.engine.models import zoo

LABELS = torch.arange(3).repeat(20)
POINTS = torch.eye(3)[LABELS] + 0.35 * torch.randn(60, 3, generator=torch.Generator().manual_seed(0))


def identity(outputs=3):
    layer = nn.Linear(3, outputs, bias=False)
    layer.weight.data = torch.eye(outputs, 3)
    return layer


@pytest.fixture
def answer(monkeypatch):
    """As the runner would give it, for a project whose functions return these."""

    def of(model, data, **fields):
        load = model if isinstance(model, FunctionType) else lambda: model
        module = SimpleNamespace(load=load, data=data if callable(data) else lambda: data)
        monkeypatch.setitem(sys.modules, "net", module)
        plan = zoo.plan(count=20, **fields)
        return declared.attempt(
            lambda: ModelAnswer(measuring.measure(*loading.load(plan, lambda: None), plan))
        )

    return of


def kills(answer):
    return [
        (each.rows, each.classes_lost)
        for each in answer.fuzzing.mutants
        if each.correct >= 0.9 * answer.fuzzing.correct
    ]


def test_every_form_of_the_same_data_gives_the_same_kills(answer):
    pairs = TensorDataset(POINTS, LABELS)
    named = [{"input": point, "labels": label} for point, label in pairs]
    model = zoo.Net(lambda m, input: m.a(input), a=identity())
    expected = kills(answer(model, (POINTS, LABELS)))
    assert any(rows for rows, _ in expected)
    for data in (
        pairs,
        DataLoader(pairs, 7, shuffle=True),
        list(pairs),
        (POINTS.double().flip(0).numpy()[::-1], LABELS.numpy()),
        (POINTS.tolist(), LABELS.float()[:, None]),
        (list(POINTS), nn.functional.one_hot(LABELS)),
        (UserDict(input=POINTS), LABELS.tolist()),
        named,
        DataLoader(named, 9),
        {"input": POINTS, "label": LABELS},
    ):
        assert kills(answer(model, data)) == expected
    assert kills(answer(nn.DataParallel(model), pairs)) == expected


def test_batches_padded_to_different_lengths(answer):
    def padded(batch):
        return torch.stack([point.expand(len(batch) % 4 + 1, 3) for point, _ in batch]), torch.stack(
            [each for _, each in batch]
        )

    model = zoo.Net(lambda m, x: m.a(x[:, 0]), a=identity())
    ragged = DataLoader(TensorDataset(POINTS, LABELS), 25, collate_fn=padded)
    assert kills(answer(model, ragged)) == kills(answer(model, (POINTS[:, None], LABELS)))


@pytest.mark.parametrize("names", [["ant", "bee", "cat"], [0, 3, 7]])
def test_classes_are_named_by_the_users_own_labels(answer, names):
    found = answer(identity(), (POINTS, [names[label] for label in LABELS]))
    assert found.fuzzing.labels == list(map(str, names))
    assert kills(found) == kills(answer(identity(), (POINTS, LABELS)))


def test_labels_in_another_order_or_with_one_missing_need_their_names(answer):
    names = ["dog", "cat", "bee"]
    data = POINTS[LABELS < 2], [names[label] for label in LABELS[LABELS < 2]]
    assert "list the labels in order as `classes`" in answer(identity(), data).skipped
    assert answer(identity(), data, classes=names).fuzzing.class_inputs == [20, 20, 0]
    model = identity()
    model.config = SimpleNamespace(id2label=dict(enumerate(names)))
    assert answer(model, data).fuzzing.labels == names


def test_a_class_with_one_row_one_never_predicted_and_two_rows(answer):
    model = identity(4)
    model.weight.data[3] = -9
    found = answer(model, (torch.cat([POINTS, POINTS[:1]]), [*LABELS.tolist(), 3])).fuzzing
    assert (found.class_inputs[3], found.class_correct[3], found.classes) == (1, 0, 4)
    assert answer(identity(), (torch.eye(3)[:2], [0, 1])).fuzzing.correct == 2


def test_one_output_is_two_classes(answer):
    for ending in (nn.Identity(), nn.Sigmoid()):
        found = answer(
            nn.Sequential(identity(1), ending), (POINTS - 0.5, (POINTS[:, 0] > 0.5).long())
        ).fuzzing
        assert (found.classes, found.correct) == (2, 60)


def test_a_tie_is_no_kill(answer):
    # Blocking the first neuron leaves every output of the first row at zero.
    inputs = torch.eye(3)[[0] + [1] * 30]
    [blocked] = [
        each
        for each in answer(identity(), (inputs, [0] + [1] * 30), operators=["neuron-block"]).fuzzing.mutants
        if "neuron 0" in each.change
    ]
    assert (blocked.correct, blocked.rows) == (30, [])


def test_a_model_in_train_mode_is_evaluated_in_eval_mode_and_handed_back_as_it_came(answer):
    model = nn.Sequential(nn.Dropout(0.9), nn.BatchNorm1d(3), identity(), nn.Dropout().eval())
    assert answer(model, (POINTS, LABELS)).fuzzing.correct == (POINTS.argmax(1) == LABELS).sum()
    assert [each.training for each in model] == [True, True, True, False]
    assert not model[1].running_mean.any() and torch.equal(model[2].weight.cpu(), torch.eye(3))


def test_regression(answer):
    found = answer(identity(1), (POINTS, POINTS[:, 0] + 0.1), task="regression").fuzzing
    assert found.squared_error == pytest.approx(0.01)
    inverted = next(each for each in found.mutants if each.operator == "neuron-activation-inverse")
    assert inverted.squared_error > found.squared_error / 0.9 and inverted.classes_lost == [0]


@pytest.mark.parametrize("file", ["w.safetensors", "w.pt", "checkpoint.pth"])
def test_weights_from_a_file(answer, tmp_path, file):
    def tied(weight):
        model = nn.Sequential(identity(), identity())
        model[0].weight = model[1].weight = nn.Parameter(weight)
        return model

    saved, path = tied(torch.eye(3)), str(tmp_path / file)
    if file.endswith("safetensors"):
        save_model(saved, path)
    else:
        torch.save(
            saved.state_dict() if file == "w.pt" else {"state_dict": nn.DataParallel(saved).state_dict()},
            path,
        )
    loaded = answer(tied(torch.zeros(3, 3)), (POINTS, LABELS), weights=path)
    assert loaded.fuzzing.digest == answer(saved, (POINTS, LABELS)).fuzzing.digest


def test_a_weights_file_runs_no_code(answer, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"weight": Trap()}, tmp_path / "w.pt")
    assert (
        "loading `weights` from" in answer(identity(), (POINTS, LABELS), weights=str(tmp_path / "w.pt")).error
    )
    assert not (tmp_path / "sprung").exists()


def with_nan():
    model = identity()
    model.weight.data[0, 0] = torch.nan
    return model


@pytest.mark.parametrize(
    ("model", "data", "said"),
    [
        (lambda: 1 / 0, (POINTS, LABELS), "net:load raised ZeroDivisionError"),
        (lambda: nn.Linear(2**25, 2**25), (POINTS, LABELS), "net:load ran out of memory"),
        (zoo.Net(lambda m, x: torch.empty(2**50), a=identity()), (POINTS, LABELS), "net:load is too large"),
        (identity(), lambda: 1 / 0, "net:data raised ZeroDivisionError"),
        (identity(), lambda: torch.empty(2**50), "net:data ran out of memory"),
        (
            identity(),
            (POINTS[:, :2], LABELS),
            "net:load does not take the inputs of net:data (torch.float32 of shape (2,))",
        ),
        (identity(), (POINTS, LABELS[:5]), "net:data returned 60 inputs but 5 targets"),
        (identity(), (POINTS[:0], LABELS[:0]), "net:data returned no rows"),
        (identity(), TensorDataset(POINTS[:0], LABELS[:0]), "net:data returned no rows"),
        (identity(), POINTS, "net:data must return (inputs, targets)"),
        (
            identity(),
            ([[1.0], [1.0, 2.0], [3.0]], [0, 1, 2]),
            "does not take the inputs of net:data (a list)",
        ),
        (identity(), (POINTS, [[1, 2]] * 60), "not one class label a row"),
        (identity(), (POINTS, [float("nan")] * 60), "not one class label a row"),
        (
            identity(),
            (POINTS.index_fill(0, torch.tensor(4), torch.nan), LABELS),
            "1 inputs of net:data, first at row 4",
        ),
        (identity(), (torch.zeros(2, 3), [0, 1]), "no test input right"),
        (with_nan(), (POINTS, LABELS), "net:load has 1 NaN or infinite weights in weight"),
        (identity().state_dict(), (POINTS, LABELS), "net:load returned a state dict"),
        ("text", (POINTS, LABELS), "not a torch.nn.Module"),
        (identity(), (POINTS, [-100, *LABELS[1:].tolist()]), "the target -100 is none"),
        (
            zoo.Net(lambda m, x: m.a(x) + torch.rand(3) + torch.arange(3).log(), a=identity()),
            (POINTS, LABELS),
            "differently",
        ),
        (nn.Identity(), (POINTS, LABELS), "no weight matrix"),
        (zoo.Net(lambda m, x: m.a(x) + torch.rand(3), a=identity()), (POINTS, LABELS), "answers differently"),
        (zoo.Net(lambda m, x: m.a(x).sum(0), a=identity()), (POINTS, LABELS), "shape (3,) for 60 inputs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_the_declaration_and_the_cause(answer, model, data, said):
    found = answer(model, data)
    assert said in (found.error or found.skipped)


def test_the_scores_are_found_in_a_tuple_and_a_dict_may_be_one_argument(answer):
    class Batched(nn.Module):
        def __init__(self):
            super().__init__()
            self.a = identity()

        def forward(self, batch):
            return batch["x"].repeat(1, 3), self.a(batch["x"])

    found = answer(Batched(), ({"x": POINTS}, LABELS)).fuzzing
    assert (found.classes, found.correct) == (3, (POINTS.argmax(1) == LABELS).sum())


def test_training_reads_the_same_forms_of_data():
    named = DataLoader(
        [{"x": point, "labels": label} for point, label in zip(POINTS, LABELS, strict=True)], 7
    )
    torch.testing.assert_close(declared.as_pair(named, "data"), [{"x": POINTS}, LABELS])
    several = TensorDataset(POINTS, -POINTS, LABELS)
    torch.testing.assert_close(declared.as_pair(several, "data"), [(POINTS, -POINTS), LABELS])
