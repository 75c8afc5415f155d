"""The fast path against a plain loop that copies the model for each mutant."""

import copy
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from mutweb_runner.models import evaluation, measuring
from mutweb_runner.models.labels import Labels
from mutweb_runner.models.oracles import Classification
from mutweb_runner.models.subject import Subject, tensor_in
from tests.engine.models import zoo


def scores_of(model, data):
    with torch.no_grad():
        return tensor_in(data.blocks[0].take(torch.arange(len(data.targets))).given_to(model)).float()


def plain_loop(model, data, mutants):
    truth = torch.tensor(data.targets)

    def lead(scores):
        return scores[range(len(truth)), truth] - scores.scatter(1, truth[:, None], -torch.inf).amax(1)

    right = lead(scores_of(model, data)) > 0
    for mutant in mutants:
        if isinstance(model, torch.jit.ScriptModule):
            twin, own = model, mutant
        else:
            twin, layer, edits = copy.deepcopy((model, mutant.layer, mutant.edits))
            own = replace(mutant, layer=layer, edits=edits)
        with own.applied():
            now = lead(scores_of(twin, data))
        yield (
            (right & (now < 0)).nonzero()[:, 0].tolist()
            if (now > 0).sum() >= 0.9 * right.sum().item()
            else None
        )


def both_ways(model, data):
    subject = Subject(model)
    with subject.evaluating():
        scores = subject.answers(data, "data")
        oracle = Classification(scores, Labels.of(model, data, scores))
        mutants = measuring.planned(subject, data, zoo.plan())
        done = evaluation.Evaluation(subject, data, oracle, mutants)
        done.run()
    assert [each.error for each in done.tallies.values() if each.error] == []
    fast = [
        None if oracle.is_discarded(tally, done.untried[mutant]) else sorted(tally.lost)
        for mutant, tally in done.tallies.items()
    ]
    return fast, list(plain_loop(model, data, mutants)), done.plain_batches


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("make", zoo.QUICK + zoo.PARTLY_PLAIN)
def test_kills_and_discards_equal_the_plain_loops(make, monkeypatch):
    monkeypatch.setattr(evaluation, "_LARGEST_BATCH", 25)
    model, data = zoo.built(make)
    before = copy.deepcopy(model.state_dict())
    fast, plain, plain_batches = both_ways(model, data)
    assert fast == plain
    assert any(fast)
    assert (plain_batches == 0) == (make in zoo.QUICK)
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())


STAGES = {
    "conv": lambda: nn.Conv2d(6, 6, 3, padding=1),
    "grouped": lambda: nn.Conv2d(6, 6, 1, groups=2),
    "norm": lambda: zoo.normed(6),
    "relu": lambda: nn.ReLU(inplace=True),
    "gelu": nn.GELU,
    "pool": lambda: nn.MaxPool2d(2, 1, 1),
    "halve": lambda: nn.Sequential(nn.AdaptiveAvgPool2d(9), nn.MaxPool2d(2)),
    "dropout": nn.Dropout2d,
    "softmax": lambda: nn.Softmax(1),
    "linear": lambda: nn.Sequential(nn.AdaptiveAvgPool2d(6), nn.Linear(6, 6)),
    "skip": lambda: zoo.Net(lambda m, x: x + m.a(x), a=nn.Conv2d(6, 6, 1)),
    "gate": lambda: zoo.Net(
        lambda m, x: x * m.a(x.mean((2, 3), keepdim=True)).sigmoid(), a=nn.Conv2d(6, 6, 1)
    ),
}


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(sorted(STAGES)), max_size=5))
def test_any_stack_of_layers(names):
    def make():
        stages = [nn.Conv2d(3, 6, 3), *(STAGES[name]() for name in names), nn.AdaptiveMaxPool2d(2)]
        return nn.Sequential(*stages, nn.Flatten(), nn.Linear(24, 4)), zoo.pictures()[:30]

    fast, plain, plain_batches = both_ways(*zoo.built(make))
    assert (fast, plain_batches) == (plain, 0)


def test_the_batch_is_halved_when_memory_runs_out():
    def forward(m, x):
        if len(x) > m.room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return m.head(m.a(x).relu())

    model, data = zoo.built(lambda: (zoo.Net(forward, room=100, **zoo.linears("a")), zoo.rows()))

    def kept():
        found = zoo.measured(model, data)
        return [each.rows if each.correct >= 0.9 * found.correct else None for each in found.mutants]

    roomy = kept()
    model.room = 7
    assert kept() == roomy
    model.room = 0
    with pytest.raises(Exception, match="too large for memory, even on one input"):
        kept()


def test_a_budget_drops_the_last_mutants_and_finishes_the_first(monkeypatch):
    monkeypatch.setattr(evaluation, "_LARGEST_BATCH", 20)
    ticks = iter([0, 10, 11, 12])
    monkeypatch.setattr(evaluation, "time", type("Clock", (), {"monotonic": lambda: next(ticks)}))
    mutants = zoo.measured(*zoo.built(zoo.called_twice), seconds=14).mutants
    assert any(each.out_of_time for each in mutants)
    assert not any(each.out_of_time for each in mutants[:2])
