import pytest
import torch
from torch import nn

from mutweb_runner.screening import Screen


@pytest.fixture(scope="module")
def trained():
    torch.manual_seed(0)
    labels = torch.arange(3).repeat(60)
    inputs = 3 * torch.eye(6)[labels] + 0.4 * torch.randn(len(labels), 6)
    model = nn.Sequential(nn.Linear(6, 40), nn.ReLU(), nn.Dropout(0.1), nn.Linear(40, 3))
    for _ in range(100):
        model.zero_grad()
        nn.functional.cross_entropy(model(inputs), labels).backward()
        for parameter in model.parameters():
            parameter.data -= 0.2 * parameter.grad
    return model, (inputs, [["ant", "bee", "cat"][label] for label in labels])


def on_the_boundary(model, inside, outside):
    for _ in range(8):
        middle = (inside + outside) / 2
        same = (model(middle).argmax(1) == model(inside).argmax(1))[:, None]
        inside, outside = middle.where(same, inside), outside.where(same, middle)
    return outside


def test_inputs_on_a_boundary_are_suspicious_and_found_early(trained):
    model, data = trained
    before = [each.clone() for each in model.parameters()]
    screen = Screen(model, data, mutants=100)
    assert model.training and all(map(torch.equal, before, model.parameters()))

    normal = screen.check(data[0].numpy())
    assert [each.label for each in normal] == data[1]
    assert sum(each.verdict == "suspicious" for each in normal) <= 0.1 * len(normal)
    crafted = on_the_boundary(model.eval(), data[0][0::3], data[0][1::3])
    found = screen.check(crafted)
    assert {each.verdict for each in found} == {"suspicious"}
    assert max(each.mutants for each in found) < 60
    assert min(screen.rates(crafted)) > screen.threshold
    assert Screen(model, data, calibration=screen.calibration).check(crafted) == found
    assert screen.check([]) == []


def test_what_cannot_be_screened_says_why(trained):
    model, data = trained
    with pytest.raises(ValueError, match="no rows"):
        Screen(model, ([], []))
    with pytest.raises(ValueError, match="at least 20"):
        Screen(model, data, mutants=1)
    with pytest.raises(ValueError, match="NaN for input 1"):
        Screen(model, data, mutants=20).check([[0.0] * 6, [float("nan")] * 6])


def test_the_mutants_kept_are_those_that_relabel_fewest_normal_inputs(trained):
    model, data = trained
    screen = Screen(model, data, mutants=20)
    draws = screen.calibration["draws"]
    assert len(draws) == 20 and draws == sorted(draws)
    unchosen = Screen(model, data, calibration={**screen.calibration, "draws": list(range(20))})
    assert sum(screen.rates(data[0])) < sum(unchosen.rates(data[0])) / 2


@pytest.mark.parametrize(
    ("operator", "changes"),
    [
        ("neuron-activation-inverse", [10, 8, 12, 10, 13, 10]),
        ("gaussian-fuzzing", [9, 1, 9, 0, 7, 0]),
        ("gaussian-fuzzing*2.5", [9, 4, 8, 2, 9, 3]),
    ],
)
def test_a_stored_calibration_keeps_its_mutants(operator, changes):
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))
    for each in model.parameters():
        each.data = torch.arange(each.numel()).mul(1.7).sin().view_as(each)
    inputs = torch.arange(24).mul(2.3).cos().view(6, 4)
    stored = {"operator": operator, "rate": 0.2, "draws": list(range(20)), "threshold": 0.1}
    rates = Screen(model, (inputs, [0, 1, 2] * 2), calibration=stored).rates(inputs)
    assert [round(20 * each) for each in rates] == changes
