import torch


@torch.jit.script
def scripted(x):
    return x + x


def later(x):
    return x * x
