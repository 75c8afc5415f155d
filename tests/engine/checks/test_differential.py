import sys
from types import SimpleNamespace

import numpy
import pandas
import pytest
import torch
from torch import nn

from mutweb_contract.check_messages import CheckPlan
from mutweb_contract.model_messages import ModelPlan
from mutweb_engine.checks import disagreement, regressions
from mutweb_engine.checks.asking import Answers
from mutweb_engine.checks.frame import Frame
from mutweb_runner.checks import comparing, relating
from mutweb_runner.checks.learner import Learner
from mutweb_runner.checks.tables import table_of
from mutweb_runner.rows import Rows
from tests.engine.checks.learners import FAULTS, Means, blobs, pictures

pytestmark = pytest.mark.filterwarnings("ignore")


class Step(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, inputs):
        return self.function(inputs)


def net(function=torch.relu):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 3), Step(function), nn.Linear(3, 3))


@pytest.fixture
def declare(monkeypatch):
    def learner(data, load=None, train=None):
        monkeypatch.setitem(
            sys.modules,
            "own",
            SimpleNamespace(load=lambda: load, data=lambda: data, train=train, __spec__=None),
        )
        return Learner(ModelPlan(load and "own:load", "own:data", train and "own:train", "own:data", 0, 0))

    return learner


@pytest.fixture
def check(declare):
    def one(name, model, data=None):
        data = data or (torch.tensor(blobs(8)[0]).float(), [0, 1, 2] * 8)
        [found] = comparing.checked(declare(data, model), CheckPlan([name]))
        return found

    return one


def only_when_traced(inputs):
    return -inputs if torch.compiler.is_exporting() else inputs


@pytest.mark.parametrize(
    ("back_end", "fault"),
    [("float64", lambda x: (x + 1e7) - 1e7), ("exported", only_when_traced), ("onnx", only_when_traced)],
)
def test_a_back_end_agrees_or_the_first_layer_that_differs_is_named(back_end, fault, check):
    assert check(f"back-end-{back_end}", net()).status == "held"
    found = check(f"back-end-{back_end}", net(fault))
    assert (found.status, bool(found.rows)) == ("violated", True), found.reason
    assert "The first layer that differs is `1`." in found.reason


def test_a_model_under_weight_norm_can_be_copied(check):
    assert check("back-end-float64", nn.utils.weight_norm(nn.Linear(3, 3))).status == "held"


def test_the_gpu_is_compared_where_there_is_one(check):
    assert check("back-end-gpu", net()).status == ("held" if torch.cuda.is_available() else "skipped")


def test_the_search_finds_a_nan_and_a_crash_that_no_test_input_shows(check):
    assert check("guided-search", net()).status == "held"
    shares = Step(lambda x: x.relu() / x.relu().sum(1, keepdim=True))
    found = check("guided-search", nn.Sequential(Step(lambda x: x - 2), shares))
    assert (found.status, "1 value changed" in found.reason, "`1`" in found.reason) == (
        "violated",
        True,
        True,
    )

    class Fussy(Means):
        def predict(self, inputs):
            assert not (inputs > 3).all(1).any(), "too large"
            return super().predict(inputs)

    found = check("guided-search", Fussy(*blobs(), 0), blobs())
    assert "2 values changed" in found.reason and "AssertionError: too large" in found.reason
    assert "64 bits" in check("guided-search", net(lambda x: (x + 1e7) - 1e7)).reason


def test_optuna_finds_the_setting_that_breaks_a_relation(declare):
    def train(inputs, targets, seed, depth, kind):
        return (FAULTS["permute-labels"] if depth > 6 and kind == "b" else Means)(inputs, targets, seed)

    def searched(deepest):
        plan = CheckPlan(
            ["hyperparameter-search"], hyperparameters={"depth": [1, deepest], "kind": ["a", "b"]}
        )
        return next(comparing.checked(declare(blobs(8), train=train), plan))

    assert (searched(6).status, searched(6).measures["trials"]) == ("held", 20)
    assert "`kind='b'`, `permute-labels` is violated" in searched(12).reason


def test_a_relation_names_the_model_mutants_that_it_kills(declare):
    layer = nn.Linear(144, 2, bias=False)
    # Each class looks at its stripe's first two columns, of which a shift leaves one.
    weights = torch.zeros(2, 12, 12)
    weights[0, 5, 2:4] = weights[1, 5, 7:9] = 1
    weights[1, 5, 5] = 0.9
    layer.weight.data = weights.flatten(1)
    model, names = nn.Sequential(nn.Flatten(), layer).train(), ["image-shift", "repeatable"]
    before = layer.weight.clone()
    shift, repeatable = relating.checked(declare(pictures(), model), CheckPlan(names, mutants=40))
    assert shift.status == "held" and 0 < len(shift.kills) < shift.measures["model_mutants"]
    assert (repeatable.kills, model.training, torch.equal(before, layer.weight.cpu())) == ([], True, True)


TABLE = pandas.DataFrame({"age": numpy.arange(200), "town": ["Ely"] * 20 + ["York"] * 180})
LABELS = ["no", "yes"] * 100


def answers(*wrong, table=TABLE):
    said = [
        ["other" if row in rows else label for row, label in zip(table.age, LABELS, strict=False)]
        for rows in wrong
    ]
    return Answers(Frame(table_of(Rows(table, LABELS[: len(table)]))), said)


def test_a_slice_gets_worse_while_the_whole_gets_better():
    versions = regressions.Versions(answers(range(15)), answers(range(50, 200, 5)), classifies=True)
    assert not versions.overall().is_violated and "from 85.0% to 92.5%" in versions.overall().reason
    worse = versions.slices()
    assert (worse.is_violated, worse.rows) == (True, list(range(15)))
    assert worse.reason.startswith("Where `town` is `Ely`, accuracy goes from 100.0% to 25.0%.")


def test_the_whole_gets_worse_but_not_by_a_seeds_luck_or_by_new_rows():
    lost = range(0, 200, 9)
    versions = regressions.Versions(answers(lost), answers([]), classifies=True)
    assert (versions.overall().rows, versions.slices().is_violated) == (list(lost), False)
    assert not regressions.Versions(answers(lost, lost, []), answers([], [], [3]), True).overall().is_violated
    assert (
        not regressions.Versions(answers(range(100, 200)), answers([], table=TABLE[:100]), True)
        .overall()
        .is_violated
    )


def test_rows_that_are_prepared_otherwise_are_paired_by_place():
    head = answers(range(100, 200))
    head.frame.digests[100:] = ["changed"] * 100
    assert regressions.Versions(head, answers([]), True).overall().rows == list(range(100, 200))


def test_a_tie_is_judged_by_the_label_that_is_given(declare):
    learner = declare((torch.zeros(2, 3), [0, 1]), nn.Identity())
    assert learner.ask(learner.model, learner.tests).decided() == [0, 0]


def test_the_search_invents_no_code_and_no_zero(check):
    class Strict:
        def predict(self, inputs):
            assert set(inputs[:, 0]) <= {12, 36, 60} and not (inputs[:, 1] < 50).any()
            return [0] * len(inputs)

    table = numpy.column_stack([[12, 36, 60] * 10, [numpy.nan, *range(50, 79)]])
    assert check("guided-search", Strict(), (table, [0, 1] * 15)).status == "held"


def test_pinned_inputs_and_confused_classes():
    tests = answers([]).frame
    assert [regressions.pinned(answers(rows), tests, True).rows for rows in ([], [4])] == [(), [4]]
    calm = disagreement.of({"a": answers([]), "b": answers([3])}, False)
    assert (calm.is_violated, calm.rows) == (False, [3])
    split = disagreement.of({"a": answers([], []), "b": answers(range(0, 60, 2), [8])}, False)
    assert split.is_violated and split.rows[0] == 8 and "between `no` and `other` on 30%" in split.reason
