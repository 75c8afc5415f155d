"""The numbers that fused steps and quicker kernels give, against a whole run."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from mutweb_runner.models import kernels, measuring
from mutweb_runner.models.replay import Replay
from mutweb_runner.models.subject import Subject
from mutweb_runner.models.tape import Tape
from tests.engine.models import zoo

WIDE = 20


def residual(m, x):
    y = m.o(m.b(x))
    y += x
    return y.relu_()


BLOCKS = {
    "residual": residual,
    "read twice": lambda m, x: m.o(y := m.b(x)).relu() * y,
    "doubled": lambda m, x: (y := m.b(x)) + y,
    "added to itself, normalised": lambda m, x: m.o(y := m.b(x)) + y,
    "normalised last": lambda m, x: m.o(m.b(x).relu()),
    "one convolution, two norms": lambda m, x: m.o(m.b(m.n(m.b(x)))),
    "one norm twice": lambda m, x: m.o(m.b(m.o(x))),
    "not a number": lambda m, x: m.o(m.b(x.sqrt())).relu(),
}


@pytest.mark.parametrize(("block", "onednn"), [*((name, True) for name in BLOCKS), ("residual", False)])
def test_every_shortcut_gives_a_whole_runs_outputs(block, onednn, monkeypatch):
    def forward(m, x):
        x = F.max_pool2d(m.a(x).relu(), 2)
        return m.head(m.c(BLOCKS[block](m, x)).flatten(1))

    def make():
        parts = {"a": nn.Conv2d(3, WIDE, 2), "b": nn.Conv2d(WIDE, WIDE, 3, padding=1, bias=False)}
        parts |= {"n": zoo.normed(WIDE), "o": zoo.normed(WIDE), "c": nn.Conv2d(WIDE, 4, 2, 2, groups=2)}
        return zoo.Net(forward, **parts, head=nn.Linear(16, 4)), zoo.pictures()[:4]

    monkeypatch.setattr(kernels, "_LARGE_PRODUCT", 0)
    if not onednn:
        monkeypatch.setattr(kernels, "_has_onednn", lambda: False)
    model, data = zoo.built(make)
    subject, [inputs], prepared = Subject(model), data.blocks, {}
    with subject.evaluating():
        mutants = measuring.planned(subject, data, zoo.plan(count=45))
        replay = Replay(Tape(model, {each.layer.module for each in mutants}, inputs), prepared)
        for mutant in mutants:
            [(_, shortcut)] = replay.outputs([mutant])
            found = shortcut()
            with mutant.applied():
                torch.testing.assert_close(found, subject.scores(inputs), equal_nan=True)
    assert prepared


@pytest.mark.parametrize("shape", [(3, 2, 5, 4), (1, 1, 2, 2), (2, 6, 6)])
def test_the_originals_pooling_is_torchs_own_to_the_bit(shape):
    given = torch.randn(shape)
    given.view(-1)[0] = torch.nan
    found, expected = kernels.called(F.max_pool2d, (given, 2), {}), F.max_pool2d(given, 2)
    torch.testing.assert_close(found, expected, rtol=0, atol=0, equal_nan=True, check_stride=True)
