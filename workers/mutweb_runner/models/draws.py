"""A screen's mutants. A stored calibration names them by operator, rate and draw, so none may change."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch

from mutweb_runner.models import operators
from mutweb_runner.models.layers import Layer
from mutweb_runner.models.mutants import Edit

_FUZZING, _TIMES = "gaussian-fuzzing", "*"


def fuzzing_at(strength: float) -> str:
    """The operator whose noise has this many times the standard deviation of a layer's weights."""
    return f"{_FUZZING}{_TIMES}{strength:.3g}"


def drawn(layers: Sequence[Layer], seed: int, operator: str, rate: float, draw: int) -> list[Edit]:
    """Changes that share of each layer's weights, or inverts that share of the whole model's neurons."""
    generator = operators.generator_for(seed, "screen", draw)
    name, _, strength = operator.partition(_TIMES)
    if name == _FUZZING:
        shares = [(layer, math.ceil(rate * layer.weight.numel())) for layer in layers]
        if strength:
            return [_spread_noise(*each, float(strength), generator) for each in shares]
        return [operators.fuzzed(*each, generator)[0] for each in shares]
    sizes = [layer.neurons for layer in layers]
    is_chosen = torch.randperm(sum(sizes), generator=generator) < max(1, round(rate * sum(sizes)))
    return [
        edit
        for layer, own in zip(layers, torch.split(is_chosen, sizes))
        if own.any()
        for edit in operators.inverted(layer, own.nonzero()[:, 0], generator)
    ]


def _spread_noise(layer: Layer, number: int, strength: float, generator: torch.Generator) -> Edit:
    """On one weight in each of `number` stretches, since shuffling all of a large layer's is slow."""
    weight = layer.weight.detach()
    bounds = torch.arange(number + 1) * weight.numel() // number
    places = bounds[:-1] + torch.randint(1 << 62, (number,), generator=generator) % bounds.diff()
    noise = torch.randn(number, generator=generator) * strength * (float(weight.std(unbiased=False)) or 1)
    places = places.to(weight.device)
    return Edit(layer.weight, places, weight.take(places) + noise.to(weight))
