"""What each model operator does, against a mutant written by hand."""

from collections import Counter

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

from mutweb_engine.models.operators import MODEL_OPERATORS
from mutweb_runner.models import measuring, recurrent
from mutweb_runner.models.subject import Subject
from tests.engine.models import zoo


def planned(make, **fields):
    model, data = zoo.built(make)
    with torch.no_grad():
        return model, data, measuring.planned(Subject(model), data, zoo.plan(**fields))


def simple():
    return zoo.Net(lambda m, x: m.head(m.a(x).relu()), **zoo.linears("a", "unused")), zoo.rows()


@torch.no_grad()
@pytest.mark.parametrize(
    ("operator", "by_hand"),
    [
        ("neuron-activation-inverse", lambda m, x, y, n: y.index_copy(1, n, -y[:, n]).relu()),
        ("neuron-block", lambda m, x, y, n: y.index_fill(1, n, 0).relu()),
        ("neuron-switch", lambda m, x, y, n: y.index_copy(1, n, y[:, n.flip(0)]).relu()),
        ("layer-deactivation", lambda m, x, y, n: x.relu()),
        ("layer-addition", lambda m, x, y, n: m.a(y).relu()),
        ("activation-removal", lambda m, x, y, n: y),
    ],
)
def test_operator(operator, by_hand):
    model, data, [mutant, *_] = planned(simple, operators=[operator])
    x = data.blocks[0].columns[0]
    neurons = torch.tensor([int(word) for word in mutant.change.split() if word.isdigit()])
    expected, original = model.head(by_hand(model, x, model.a(x), neurons)), model(x)
    with mutant.applied():
        torch.testing.assert_close(model(x), expected)
    assert torch.equal(model(x), original)


def test_shuffling_keeps_a_neurons_own_weights():
    model, _, [mutant, *_] = planned(simple, operators=["weight-shuffling"])
    before = model.a.weight.detach().clone()
    with mutant.applied():
        assert (model.a.weight != before).any(1).sum() == 1
        assert torch.equal(model.a.weight.sort().values, before.sort().values)


def test_mutants_are_spread_evenly_over_the_layers_that_run():
    assert Counter(each.layer.name for each in planned(simple)[2]) == {"a.weight": 30, "head.weight": 30}


def test_every_kind_of_layer_is_mutated_and_every_operator_is_described():
    mutants = [
        each
        for make in (zoo.attention, zoo.recurrent, zoo.residual_in_place)
        for each in planned(make, count=150)[2]
    ]
    assert {each.operator for each in mutants} == {each.name for each in MODEL_OPERATORS}
    for kind in (nn.Linear, nn.Conv2d, nn.Embedding, nn.BatchNorm2d, nn.MultiheadAttention, nn.LSTM):
        own = {each.operator for each in mutants if type(each.layer.module) is kind}
        assert own >= {"gaussian-fuzzing", "neuron-switch", "neuron-activation-inverse", "neuron-block"}, kind


@torch.no_grad()
@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("form", ["batch", "packed", "single"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.LSTM(3, 5, 2, batch_first=True, bidirectional=True),
        lambda: nn.LSTM(3, 5, proj_size=2, bias=False),
        lambda: nn.GRU(3, 5, 2, bidirectional=True),
        lambda: nn.RNN(3, 5, nonlinearity="relu"),
    ],
)
def test_unrolled_steps_equal_torchs_own_until_a_fault_is_due(make, form):
    torch.manual_seed(0)
    module, steps = make(), torch.randn(4, 4, 3)
    given = {"batch": steps, "single": steps[0]}.get(form)
    if given is None:
        given = pack_padded_sequence(steps, [2, 4, 1, 3], enforce_sorted=False)
    for arguments in ((given,), (given, module(given)[1])):
        expected = module(*arguments)

        def under(phase, arguments=arguments, expected=expected):
            fault = recurrent.Fault("hidden state", "clear", phase, torch.zeros(5))
            return recurrent.unrolled(fault, module, arguments, {}, expected)

        torch.testing.assert_close(under(9), expected)
        with pytest.raises(AssertionError):
            torch.testing.assert_close(under(1), expected)


@torch.no_grad()
@pytest.mark.parametrize(
    ("part", "change", "by_hand"),
    [
        ("hidden state", "clear", lambda first, second: 0 * second),
        ("hidden state", "reset", lambda first, second: first),
        ("hidden state", "fuzzing", lambda first, second: second + 0.5),
        ("hidden state", "precision", lambda first, second: second.round(decimals=1)),
        ("output gate", "clear", lambda first, second: 0 * second),
    ],
)
def test_a_fault_at_the_second_step(part, change, by_hand):
    module, steps = nn.LSTM(3, 5), torch.randn(2, 4, 3)
    output = module(steps)
    mutated, _ = recurrent.unrolled(
        recurrent.Fault(part, change, 1, torch.full((5,), 0.5)), module, (steps,), {}, output
    )
    torch.testing.assert_close(mutated, torch.stack([output[0][0], by_hand(*output[0])]))


def test_no_mutant_is_aimed_at_steps_that_never_come():
    def one_step():
        return zoo.Net(
            lambda m, x: m.head(m.lstm(x[None])[0][0]), lstm=nn.LSTM(8, 8), **zoo.linears()
        ), zoo.rows()

    mutants = planned(one_step, count=100)[2]
    assert "lstm.weight_hh_l0" not in {each.layer.name for each in mutants}
    assert all("at steps 0," in each.change for each in mutants if each.rewire and "steps" in each.change)


@torch.no_grad()
def test_a_reparametrised_or_lazy_layer_has_its_own_neurons():
    def make():
        layer = nn.utils.parametrizations.weight_norm(nn.Linear(8, 6))
        return nn.Sequential(layer, nn.LazyLinear(4)), zoo.rows()

    model, data = make()
    mutants = zoo.measured(model, (data, torch.arange(60) % 4), operators=["neuron-block"]).mutants
    assert [*Counter(each.layer for each in mutants).values()] == [6, 6, 4]
