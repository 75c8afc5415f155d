"""The quickest layout and torch call for a convolution, a linear layer or a pooling."""

from __future__ import annotations

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_TWO = (2, (2, 2), [2, 2])
_POOL_DEFAULTS = {"padding": 0, "dilation": 1, "ceil_mode": False, "return_indices": False}
#: With no more channels than this on either side, a CPU convolves quicker with the channels first.
_THIN = 16
#: Below this many multiplications, starting oneDNN costs more than it saves.
_LARGE_PRODUCT = 400_000


def quick(tensor: Tensor) -> Tensor:
    """Convolution is faster with the channels last. Unlike `contiguous`, `to` marks even one channel so."""
    return tensor.to(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def is_thin(weight: Tensor) -> bool:
    return weight.device.type == "cpu" and max(weight.shape[:2]) <= _THIN


def suited(tensor: Tensor, weight: Tensor) -> Tensor:
    """In the layout that is best for a convolution with this weight."""
    # The views put right the stride of a lone channel, by which torch would take it for channels last.
    return tensor.contiguous().view(-1).view(tensor.shape) if is_thin(weight) else quick(tensor)


def rows_last(tensor: Tensor) -> Tensor:
    """A shifted or thinned picture is then made of long runs of memory, which pooling and adding need."""
    return tensor.movedim(0, -1).contiguous()


def linear(given: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """torch's default library takes up to twice as long as oneDNN on some processors."""
    is_large = given.numel() * len(weight) >= _LARGE_PRODUCT and weight.ndim == 2 <= given.ndim
    is_usual = is_large and (bias is None or (bias.shape == weight.shape[:1] and bias.is_contiguous()))
    if is_usual and given.layout is torch.strided and weight.is_contiguous() and _suits_onednn(weight):
        result: Tensor = torch.ops.mkldnn._linear_pointwise(given, weight, bias, "none", [], "")
        return result
    return functional.linear(given, weight, bias)


class Convolution:
    """Keeps its weights in the order that torch would otherwise give them anew in each call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, settings: tuple[Any, ...], like: Tensor) -> None:
        self._weight, self._bias, self._settings = suited(weight, weight), bias, settings
        self._packed: tuple[Any, ...] | None = None
        stride, padding, dilation, groups = settings
        are_pairs = all(isinstance(each, tuple) and len(each) == 2 for each in (stride, padding, dilation))
        if are_pairs and not is_thin(weight) and _suits_onednn(weight):
            self._packed = (padding, stride, dilation, groups)
            self._weight = torch.ops.mkldnn._reorder_convolution_weight(
                self._weight, *self._packed, like.shape
            )

    def __call__(self, given: Tensor) -> Tensor:
        if not self._packed:
            return torch.conv2d(suited(given, self._weight), self._weight, self._bias, *self._settings)
        result: Tensor = torch.ops.mkldnn._convolution_pointwise(
            quick(given), self._weight, self._bias, *self._packed, "none", [], ""
        )
        return result


def halves(given: Tensor, kernel_size: Any, stride: Any = None, *rest: Any, **more: Any) -> bool:
    """These arguments of `max_pool2d` are the usual 2 by 2 case, which `halved` serves in any layout."""
    is_usual = kernel_size in _TWO and (stride or kernel_size) in _TWO and given.device.type == "cpu"
    return is_usual and not rest and all(value == _POOL_DEFAULTS.get(name) for name, value in more.items())


def halved(given: Tensor) -> Tensor:
    """torch's own pooling also finds where each maximum was, which takes ten times as long."""
    height, width = (side - side % 2 for side in given.shape[-2:])
    rows = torch.maximum(given[..., :height:2, :width], given[..., 1:height:2, :width])
    return torch.maximum(rows[..., ::2], rows[..., 1::2])


def called(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """For the original's own passes, so only with a shortcut that gives the very same numbers."""
    if function is functional.max_pool2d and len(args) > 1 and halves(*args, **kwargs):
        given = args[0]
        is_plain = given.is_floating_point() and not given.requires_grad and given.is_contiguous()
        if is_plain and given.ndim == 4 and min(given.shape[1:]) > 1:
            return halved(given)
    return function(*args, **kwargs)


def _suits_onednn(weight: Tensor) -> bool:
    is_usual = weight.is_cpu and weight.dtype is torch.float32
    return is_usual and bool(torch.backends.mkldnn.enabled) and _has_onednn()


@cache
def _has_onednn() -> bool:
    """These calls serve torch's compiler, so a build may lack them, and a release may change them."""
    one, calls, settings = torch.ones(1, 2, 1, 1), torch.ops.mkldnn, ((0, 0), (1, 1), (1, 1), 1)
    try:
        packed = calls._reorder_convolution_weight(one, *settings, one.shape)
        convolved = calls._convolution_pointwise(one, packed, None, *settings, "none", [], "")
        product = calls._linear_pointwise(one.flatten(1), one.flatten(1), None, "none", [], "")
    except (AttributeError, RuntimeError, TypeError):
        return False
    return float(convolved) == float(product) == 2
