import torch
from scale import halved


def test_halved():
    result = halved(torch.tensor(6.0, requires_grad=True))
    assert result.item() == 3
    assert not result.requires_grad
