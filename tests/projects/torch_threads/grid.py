import torch


def total(side):
    return torch.ones(side, side).exp().sum()
