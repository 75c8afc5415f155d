"""The kinds of model mutant. Each changes the one model in place, and puts it back."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mutweb_runner.models.layers import Layer

ACTIVATIONS = frozenset(
    [
        "relu",
        "relu6",
        "leaky_relu",
        "elu",
        "selu",
        "celu",
        "gelu",
        "silu",
        "mish",
        "tanh",
        "sigmoid",
        "hardtanh",
        "hardswish",
        "hardsigmoid",
        "softplus",
    ]
)

#: From a module, its arguments and its output, to the mutant's output.
Rewire = Callable[[Any, Any, Any, Any], Any]


def name_of(function: Any) -> str:
    """The same for a function and its in-place form."""
    name = getattr(function, "__name__", "")
    return name if name.startswith("__") else name.rstrip("_")


@dataclass
class Copies:
    """Each of `neurons` gives what the original's at the same place in `sources` does, times `factor`."""

    neurons: Tensor
    sources: Tensor
    factor: int


@dataclass
class Edit:
    tensor: Tensor
    #: Flat indices, each once.
    places: Tensor
    values: Tensor
    #: Set where whole neurons only become multiples of the original's.
    copies: Copies | None = None


@dataclass(eq=False)
class Mutant:
    operator: str
    layer: Layer
    index: int
    #: In words that follow "With".
    change: str
    edits: Sequence[Edit] = ()
    rewire: Rewire | None = None
    #: The first activation function after the layer is left out.
    linear: bool = False

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        with edited(self.edits), contextlib.ExitStack() as undo:
            module = self.layer.module
            if self.rewire:
                undo.enter_context(module.register_forward_hook(self.rewire, with_kwargs=True))
            if self.linear:
                mode = undo.enter_context(_WithoutActivation())
                undo.enter_context(module.register_forward_hook(mode.arm))
            yield


@contextlib.contextmanager
def edited(edits: Sequence[Edit]) -> Iterator[None]:
    originals = [edit.tensor.data.take(edit.places) for edit in edits]
    try:
        for edit in edits:
            edit.tensor.data.put_(edit.places, edit.values)
        yield
    finally:
        for edit, original in zip(edits, originals):
            edit.tensor.data.put_(edit.places, original)


class _WithoutActivation(TorchFunctionMode):
    """Catches `F.relu(x)` and `x.relu()` as well as `nn.ReLU`."""

    _armed = False

    def arm(self, module: nn.Module, arguments: Any, output: Any) -> None:
        self._armed = True

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self._armed and name_of(func) in ACTIVATIONS and args and torch.is_tensor(args[0]):
            self._armed = False
            is_in_place = func.__name__.endswith("_") or (kwargs or {}).get("inplace")
            return args[0] if is_in_place else args[0].clone()
        return func(*args, **(kwargs or {}))
