import torch
from scripted import later, scripted


def test_scripted():
    assert scripted(torch.tensor(3)).item() == 6


def test_scripted_in_the_test():
    assert torch.jit.script(later)(torch.tensor(3)).item() == 9
