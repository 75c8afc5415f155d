"""What the original's pass over the test data shows about its layers."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mutweb_runner.models import kernels
from mutweb_runner.models.layers import Layer
from mutweb_runner.models.mutants import ACTIVATIONS, name_of
from mutweb_runner.models.tape import storage_of, tensors_in


class Survey(TorchFunctionMode):
    def __init__(self, layers: Sequence[Layer], forward: Callable[[], Tensor]) -> None:
        super().__init__()
        self.called: set[nn.Module] = set()
        #: Those whose output could stand in for their input.
        self.keeping_shape: set[nn.Module] = set()
        #: The function that follows a module before another layer does.
        self.activations: dict[nn.Module, str | None] = {}
        #: The longest sequence that each recurrent module was given.
        self.steps: dict[nn.Module, int] = {}
        self._last: nn.Module | None = None
        self._read: set[int] = set()
        # TorchScript runs out of sight, and takes no hooks.
        self._scripted = {each.module for each in layers if isinstance(each.module, torch.jit.ScriptModule)}
        with contextlib.ExitStack() as hooks:
            for module in {each.module for each in layers} - self._scripted:
                hooks.enter_context(module.register_forward_hook(self._after))
            with self:
                self.scores = forward()
        self._follow(None)
        self._sees_all = not self._scripted

    def uses(self, layer: Layer) -> bool:
        """A mutant of a layer that eval mode never reaches, such as an auxiliary head, is equivalent."""
        return not self._sees_all or layer.module in self.called or storage_of(layer.weight) in self._read

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._read.update(
            storage_of(each) for each in tensors_in((args, kwargs)) if isinstance(each, nn.Parameter)
        )
        if name_of(func) in ACTIVATIONS and args and torch.is_tensor(args[0]):
            self._follow(name_of(func))
        return kernels.called(func, args, kwargs or {})

    def _after(self, module: nn.Module, args: Any, output: Any) -> None:
        self._follow(None)
        given, made = (each[0] if isinstance(each, tuple) and each else each for each in (args, output))
        alike = torch.is_tensor(given) and torch.is_tensor(made) and given.shape == made.shape
        if (
            alike
            and given.dtype == made.dtype
            and (module in self.keeping_shape or module not in self.called)
        ):
            self.keeping_shape.add(module)
        else:
            self.keeping_shape.discard(module)
        if isinstance(module, nn.RNNBase) and isinstance(output, tuple):
            steps = (
                made.shape[int(module.batch_first and made.ndim == 3)]
                if torch.is_tensor(made)
                else len(getattr(made, "batch_sizes", ()))
            )
            self.steps[module] = max(steps, self.steps.get(module, 0))
        self.called.add(module)
        self._last = module

    def _follow(self, activation: str | None) -> None:
        if self._last is not None:
            # A layer that is called twice needs one both times.
            self.activations[self._last] = self.activations.get(self._last, activation) and activation
        self._last = None
