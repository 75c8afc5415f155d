import torch


@torch.compile(backend="eager")
def compiled(x):
    return x + x
