import torch


@torch.no_grad()
def halved(x):
    return x / 2
