"""The weights of a model that can be mutated, and what a neuron is in each."""

from __future__ import annotations

import re
from dataclasses import dataclass

import torch
from torch import Tensor, nn

_ROWS_ARE_NEURONS = (
    *(nn.Linear, nn.Bilinear, nn.Conv1d, nn.Conv2d, nn.Conv3d),
    *(nn.MultiheadAttention, nn.RNNBase, nn.RNNCellBase),
)
_TRANSPOSED = (nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)


@dataclass(eq=False)
class Layer:
    #: Its weight's name in the model.
    name: str
    module: nn.Module
    weight: Tensor
    bias: Tensor | None
    #: The dimension of `weight` along which its neurons lie.
    axis: int
    #: The first of its module's layers, which stands for the module as a whole.
    leads: bool

    @property
    def neurons(self) -> int:
        return self.weight.shape[self.axis]

    def places(self, neurons: Tensor) -> Tensor:
        """For each neuron, a row with the flat indices of its incoming weights."""
        before, after = self.weight.shape[: self.axis].numel(), self.weight.shape[self.axis + 1 :].numel()
        own = torch.arange(before)[:, None] * (self.neurons * after) + torch.arange(after)
        return neurons[:, None] * after + own.reshape(-1)


def layers_of(model: nn.Module) -> list[Layer]:
    """A weight that two modules share is one layer, under its first name."""
    modules, layers = dict(model.named_modules()), list[Layer]()
    for name, weight in model.named_parameters():
        # A reparametrised weight, such as one under weight norm, belongs to the module that uses it.
        owner, _, own_name = re.sub(r"parametrizations\.(\w+)\.original\d*$", r"\1", name).rpartition(".")
        module, own_name = modules[owner], re.sub("_(orig|g|v)$", "", own_name)
        is_scale = own_name in ("weight", "scale", "gamma") and "norm" in _kinds(module)
        # With `max_norm`, an embedding rewrites its weights as it runs, so a mutant could not be undone.
        if getattr(module, "max_norm", None) or not (weight.is_floating_point() and weight.numel()):
            continue
        if weight.ndim > 1 or (is_scale and weight.ndim):
            bias = dict(module.named_parameters(recurse=False)).get(own_name.replace("weight", "bias"))
            bias = None if bias is weight else bias
            axis = _axis(module, weight, bias)
            fits = bias is not None and bias.shape == (weight.shape[axis],)
            leads = not layers or layers[-1].module is not module
            layers.append(Layer(name, module, weight, bias if fits else None, axis, leads))
    return layers


def _kinds(module: nn.Module) -> str:
    return " ".join(kind.__name__ for kind in type(module).__mro__).lower()


def _axis(module: nn.Module, weight: Tensor, bias: Tensor | None) -> int:
    if isinstance(module, _TRANSPOSED):
        return 1
    if bias is not None and bias.shape == weight.shape[:1] != weight.shape[-1:]:
        return 0
    is_scripted_row_major = getattr(module, "original_name", "").startswith(("Linear", "Conv"))
    # Embeddings, and bare matrices that multiply from the right, have their outputs last.
    return 0 if isinstance(module, _ROWS_ARE_NEURONS) or is_scripted_row_major else weight.ndim - 1
