import torch
from dynamo import compiled


def test_compiled():
    assert compiled(torch.tensor(3)).item() == 6
