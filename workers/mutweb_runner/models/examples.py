"""A test input, small enough to show."""

from __future__ import annotations

import base64

import torch
from torch.nn import functional

from mutweb_contract.model_messages import Example
from mutweb_runner.models.data import Inputs
from mutweb_runner.models.subject import as_bytes

_SMALLEST_SIDE, _LARGEST_SIDE = 8, 48
_VALUES, _CHARACTERS = 12, 200


def example(row: int, output: int, inputs: Inputs) -> Example:
    value = next(iter(inputs.columns.values()))[0]
    if not torch.is_tensor(value):
        return Example(row, output, str(value)[:_CHARACTERS])
    if value.ndim == 3 and len(value) in (1, 3) and min(value.shape[1:]) >= _SMALLEST_SIDE:
        height, width = (
            max(1, side * _LARGEST_SIDE // max(_LARGEST_SIDE, *value.shape[1:])) for side in value.shape[1:]
        )
        small = functional.adaptive_avg_pool2d(value.float().nan_to_num(), (height, width))
        # Inputs are normalised in ways that nobody declares, so the picture's own range is shown.
        small = (small - small.min()) / (float(small.max() - small.min()) or 1)
        pixels = (255 * small).byte().expand(3, -1, -1).permute(1, 2, 0)
        return Example(row, output, "", base64.b64encode(as_bytes(pixels)).decode(), width, height)
    values = ", ".join(f"{each:.5g}" for each in value.reshape(-1)[:_VALUES].tolist())
    return Example(row, output, values + (", …" if value.numel() > _VALUES else ""))
