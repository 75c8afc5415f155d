"""The small models, trained once and kept in the work folder."""

import torch
from torch import nn

from benchmarks.models import sources
from benchmarks.models.networks import LeNet, RowReader, fit

_RECIPES = {
    "lenet-fashion": (LeNet, sources.fashion_mnist, 4),
    "lstm-fashion": (RowReader, sources.fashion_mnist, 3),
    "lenet-mnist": (LeNet, sources.mnist, 4),
}


def trained(name: str) -> nn.Module:
    kind, data, epochs = _RECIPES[name]
    if not (file := sources.cached(f"{name}.pt")).exists():
        torch.save(fit(kind, *data("train"), seed=0, epochs=epochs).state_dict(), file)
    model: nn.Module = kind()
    model.load_state_dict(torch.load(file))
    return model.eval()
