import ast
import random

import pytest

from mutweb_engine.mutants import mutants_of
from mutweb_engine.source import Source
from mutweb_engine.training import significance
from mutweb_engine.training.operators import PROGRAM_OPERATORS
from mutweb_runner.retraining import data_operators

IMPORTS = "import torch\nfrom torch import nn\nimport torch.nn.functional as F\nfrom torch.optim import SGD\n"
CASES = {
    "add-layer": {
        "nn.Linear(a, b + 1)": ["nn.Sequential(nn.Linear(a, b + 1), nn.Linear(b + 1, b + 1))"],
        "my.Linear(1, 2)": [],
    },
    "remove-layer": {
        "nn.Dropout(0.5)": ["nn.Identity()"],
        "F.dropout(x, 0.5)": ["x"],
        "nn.Linear(a, a)": ["nn.Identity()"],
        "nn.Linear(a, b)": [],
    },
    "change-activation": {
        "nn.ReLU(inplace=True)": ["nn.Sigmoid()"],
        "F.leaky_relu(x, 0.1)": ["F.sigmoid(x)"],
        "x.sigmoid()": ["x.relu()"],
        "F.relu(input=x)": ["F.sigmoid(input=x)"],
    },
    "change-initialisation": {
        "nn.init.normal_(w, std=2)": ["nn.init.zeros_(w)"],
        "nn.init.constant_(b, 0)": ["nn.init.ones_(b)"],
        "nn.Conv2d(1, 2, 3)": ["nn.Conv2d(1, 2, 3).apply(lambda layer: layer.weight.data.zero_())"],
    },
    "change-loss": {
        "F.cross_entropy(a, b, w, reduction='sum')": ["F.multi_margin_loss(a, b, reduction='sum')"],
        "nn.MSELoss()": ["nn.L1Loss()"],
    },
    "change-optimiser": {
        "torch.optim.Adam(p, lr=1, betas=b)": ["torch.optim.SGD(p, lr=1)"],
        "SGD(p, **c)": [],
        "SGD(p, 1, momentum=m)": ['__import__("torch").optim.Adam(p, 1)'],
    },
    "change-learning-rate": {
        "SGD(p, 0.3)": ["SGD(p, 0.03)"],
        "LR = 1e-3": ["LR = 0.0001"],
        "SGD(p, lr=c.lr)": ["SGD(p, lr=c.lr / 10)"],
        "x = 0.1": [],
        "c = {'lr': 0.1}": ["c = {'lr': 0.01}"],
        "a('--lr', default=1)": ["a('--lr', default=0.1)"],
    },
    "change-epochs": {
        "for _ in range(9): loss.backward()": ["for _ in range(4): loss.backward()"],
        "def f(epochs=10): pass": ["def f(epochs=5): pass"],
        "for _ in range(9): pass": [],
        "for epoch in bar(range(2, 11)): f()": ["for epoch in bar(range(2, 5)): f()"],
        "for row in range(x.shape[0]): loss.backward()": [],
    },
    "drop-zero-grad": {"o.zero_grad(); o.step()": ["pass; o.step()"]},
    "drop-eval": {"m.eval()": ["pass"], "eval(m)": [], "m.train(False)": ["pass"], "a = m.eval()": ["a = m"]},
    "drop-no-grad": {"with torch.no_grad(): f()": ["with torch.enable_grad(): f()"]},
}


@pytest.mark.parametrize("operator", PROGRAM_OPERATORS, ids=lambda each: each.name)
def test_program_operator(operator):
    for code, expected in CASES[operator.name].items():
        made = [
            each.content().decode()
            for each in mutants_of(Source("net.py", (IMPORTS + code).encode()), None, None, [operator])
        ]
        assert [each.removeprefix(IMPORTS) for each in made] == expected
        assert all(map(ast.parse, made))


@pytest.mark.parametrize("container", ["list", "array", "tensor"])
def test_data_operators_keep_containers_and_pairs(container):
    import numpy
    import torch

    wrap = {"list": list, "array": numpy.array, "tensor": torch.tensor}[container]

    def mutated(operator):
        inputs, targets = wrap([float(n) for n in range(50)]), wrap([n % 5 for n in range(50)])
        after = data_operators.apply(operator, inputs, targets, 1)
        assert (type(after[0]), type(after[1])) == (type(inputs), type(targets))
        return [(float(x), int(y)) for x, y in zip(*after, strict=True)]

    original = [(float(n), n % 5) for n in range(50)]
    assert len(repeated := mutated("data-repeat")) == 55 and set(repeated) == set(original)
    assert len(dropped := mutated("data-drop")) == 45 and set(dropped) < set(original)
    assert original != (shuffled := mutated("data-shuffle")) and sorted(shuffled) == original
    assert sum(x % 5 != y for x, y in mutated("data-mislabel")) == 5
    if container != "list":
        assert len(set(mutated("data-noise")) - set(original)) == 5


def verdict(draw, effect, noise=1.0):
    """`noise` is how much of a training's luck the mutant does not share with the original."""
    original = [draw.gauss(0, 1) for _ in range(20)]
    mutant = [effect + (1 - noise**2) ** 0.5 * each + draw.gauss(0, noise) for each in original]
    for count in significance.looks(20):
        if (killed := significance.compare(original[:count], mutant[:count], 20).killed) is not None:
            break
    return killed, count


def test_chance_alone_kills_one_in_twenty_at_most_and_clear_cases_stop_early():
    draw = random.Random(0)
    assert sum(verdict(draw, 0)[0] for _ in range(600)) <= 30
    assert {verdict(draw, 8) for _ in range(20)} == {(True, 5)}
    assert {verdict(draw, 0, noise=0.02) for _ in range(20)} == {(False, 5)}
    assert sum(verdict(draw, 1.2)[0] for _ in range(50)) >= 42


NET = """import os, torch
from net import test_data, train_data

def train(inputs, targets, seed):
    model = torch.nn.Linear(3, 3)
    for _ in range(8):
        model.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), targets).backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter -= 0.1 * parameter.grad
    model.eval()
    assert not os.path.exists('checkpoint') and open('checkpoint', 'w')
    return model

def never_run():
    return torch.nn.Linear(1, 1)

def easy_data():
    return 9 * torch.eye(3), torch.arange(3)
"""
DECLARED = """[tool.mutweb.models.m]
train = "fit:train"
train_data = "fit:train_data"
data = "fit:{data}"
training_operators = {operators}
"""


def test_each_kind_of_verdict(sample):
    operators = ["drop-zero-grad", "drop-eval", "drop-no-grad", "add-layer", "data-shuffle"]
    project = (
        sample("classifier")
        .write("fit.py", NET)
        .write("pyproject.toml", DECLARED.format(data="test_data", operators=operators))
    )
    found = {each.operator: each for each in project.run(analyses=["training"]).report.findings}
    assert len(project.report.findings) == len(operators)
    expected = {
        "drop-zero-grad": "killed",
        "drop-eval": "equivalent",
        "drop-no-grad": "discarded",
        "data-shuffle": "survived",
    }
    assert {name: found[name].status for name in expected} == expected
    killed = found["drop-zero-grad"]
    assert (killed.path, killed.line, killed.mutated.strip(), killed.model) == ("fit.py", 7, "pass", "m")
    assert killed.measures["p_value"] < 0.05 and killed.measures["effect_size"] >= 0.5
    assert found["data-shuffle"].measures["trainings"] == 5
    assert "RuntimeError" in found["drop-no-grad"].reason
    assert (project.folder / "fit.py").read_text() == NET


def test_a_survivor_is_a_comment_on_its_changed_line(sample):
    slow = NET.replace("range(8)", "range(60)")
    project = sample("classifier").write("fit.py", slow.replace("range(60)", "range(50)"))
    project.write("pyproject.toml", DECLARED.format(data="easy_data", operators=["change-epochs"])).commit()
    [finding] = project.write("fit.py", slow).run(base="main", analyses=["training"]).report.findings
    assert (finding.status, finding.commented, finding.comment_line) == ("survived", True, 6)
    assert "range(30)" in finding.mutated and "cannot tell them apart" in finding.reason


def test_a_model_with_predict_and_a_training_that_fails(sample):
    declared = '[tool.mutweb.models.{0}]\ntrain = "nearest:{0}"\n'
    declared += 'train_data = "nearest:animals"\ndata = "nearest:animals"\n'
    project = sample("classifier").write(
        "pyproject.toml", declared.format("Nearest") + declared.format("only_cats")
    )
    found = {(each.model, each.operator): each for each in project.run(analyses=["training"]).report.findings}
    statuses = [found["Nearest", f"data-{name}"].status for name in ("mislabel", "shuffle", "noise")]
    assert statuses == ["killed", "equivalent", "skipped"]
    assert "same model for every seed" in project.notes()["Nearest"]
    [failed] = [each for each in found.values() if each.model == "only_cats"]
    assert failed.status == "error" and "nearest:only_cats raised TypeError" in failed.reason


def test_regression_rounding_is_no_kill_and_constants_are_mutated(sample):
    source = """import random
LR = 0.1
class Line:
    def __init__(self, inputs, targets, seed):
        self.slope = random.random()
        for _ in range(30):
            self.slope -= LR * sum((self.slope * x - y) * x for x, y in zip(inputs, targets))
    def predict(self, inputs): return [self.slope * x for x in inputs]
def data(): return [n / 9 for n in range(9)], [n / 3 + n % 2 / 9 for n in range(9)]
"""
    declared = DECLARED.format(data="data", operators=["change-learning-rate", "data-shuffle"])
    declared = (
        declared.replace("fit:train_data", "fit:data").replace("fit:train", "fit:Line")
        + 'task = "regression"'
    )
    findings = (
        sample()
        .write("fit.py", source)
        .write("pyproject.toml", declared)
        .run(analyses=["training"])
        .report.findings
    )
    assert [(each.mutated, each.status) for each in findings] == [
        ("LR = 0.01", "killed"),
        (None, "equivalent"),
    ]
