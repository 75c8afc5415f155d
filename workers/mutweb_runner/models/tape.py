"""A record of every torch call in one pass of the original, with all its values.

A mutant then repeats only the calls that it affects. The record is of calls, not of modules, so skip
connections, functional code and layers that are called twice need no care of their own.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mutweb_runner.models import kernels
from mutweb_runner.models.data import Inputs
from mutweb_runner.models.mutants import name_of
from mutweb_runner.models.subject import tensor_in

# These tell only of a tensor's form, and a replay checks that every form stays the same.
_OF_FORM = frozenset(
    [
        "size",
        "dim",
        "ndimension",
        "numel",
        "__len__",
        "is_floating_point",
        "is_complex",
        "is_contiguous",
        "stride",
        "shape",
        "ndim",
        "dtype",
        "device",
        "requires_grad",
        "is_cuda",
        "is_nested",
        "is_sparse",
        "layout",
    ]
)
_IN_PLACE_DUNDERS = frozenset(
    f"__{name}__"
    for name in [
        "setitem",
        "iadd",
        "isub",
        "imul",
        "itruediv",
        "idiv",
        "ifloordiv",
        "imod",
        "ipow",
        "iand",
        "ior",
        "ixor",
    ]
)


class CannotReplay(Exception):
    """The plain way must be taken."""


@dataclass(frozen=True)
class Slot:
    """Stands for a recorded tensor in a step's arguments."""

    index: int


@dataclass(eq=False)
class Step:
    #: None where a layer's module returned: its arguments are the module's, and `made[0]` is its output.
    function: Any
    name: str
    args: Any
    kwargs: dict[str, Any]
    reads: list[int]
    made: list[int]
    #: It writes into its first argument, which is then all that it makes.
    in_place: bool = False
    #: What it gave to Python code, which may have branched on it.
    revealed: Any = None
    module: nn.Module | None = None


class Tape(TorchFunctionMode):
    def __init__(
        self, model: nn.Module, marked: Collection[nn.Module], inputs: Inputs, width: int = 0
    ) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.values: list[Tensor] = []
        #: The steps that read each weight, by its storage; and those at which each marked module returned.
        self.readers: dict[int, list[int]] = defaultdict(list)
        self.returns: dict[nn.Module, list[int]] = defaultdict(list)
        #: Before this step something happened out of sight, so no replay may start earlier.
        self.barrier = 0
        held = (each for module in model.modules() for each in tensors_in(vars(module)))
        self._constant = set(map(storage_of, held))
        self._slots: dict[int, int] = {}
        self._sharing: dict[int, list[int]] = defaultdict(list)
        self._alive: list[Tensor] = []
        self._spoilt = self._paused = False
        for tensor in tensors_in(inputs.columns):
            self._keep(tensor)
        with contextlib.ExitStack() as hooks:
            for module in marked:
                hooks.enter_context(module.register_forward_hook(self._returned, with_kwargs=True))
            with self:
                output = tensor_in(inputs.given_to(model), width)
        if self._spoilt or id(output) not in self._slots:
            raise CannotReplay
        self.output = self._slots[id(output)]
        self._alive.clear()
        self.last_read = {slot: at for at, step in enumerate(self.steps) for slot in step.reads}
        self.last_read[self.output] = len(self.steps)

    def size(self) -> int:
        return sum({storage_of(each): each.untyped_storage().nbytes() for each in self.values}.values())

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = name_of(func.__self__) if name_of(func) == "__get__" else name_of(func)
        if self._paused or name in _OF_FORM:
            return func(*args, **kwargs)
        step = self._step(func, name, args, kwargs)
        step.in_place = name in _IN_PLACE_DUNDERS or name != getattr(func, "__name__", name) != "__get__"
        step.in_place = (
            (step.in_place or bool(kwargs.get("inplace"))) and bool(args) and torch.is_tensor(args[0])
        )
        others = [each for each in tensors_in((args, kwargs)) if not each.is_inference()]
        if step.in_place:
            self._save_from_writing(args[0])
            others = [each for each in others if storage_of(each) != storage_of(args[0])]
        versions = [each._version for each in others]
        result = kernels.called(func, args, kwargs)
        self._spoilt |= versions != [each._version for each in others]
        step.made = [self._keep(each) for each in tensors_in(args[0] if step.in_place else result)]
        step.revealed = None if step.made else result
        self.steps.append(step)
        return result

    def _returned(self, module: nn.Module, args: Any, kwargs: Any, output: Any) -> None:
        if torch.is_tensor(output):
            self._paused = True
            step = self._step(None, "return", (output, *args), kwargs)
            step.module, step.made = module, [self._keep(output)]
            self.returns[module].append(len(self.steps))
            self.steps.append(step)
            self._paused = False

    def _step(self, function: Any, name: str, args: Any, kwargs: dict[str, Any]) -> Step:
        reads, at = [], len(self.steps)

        def refer(tensor: Tensor) -> Any:
            if id(tensor) in self._slots:
                reads.append(self._slots[id(tensor)])
                return Slot(reads[-1])
            if storage_of(tensor) in self._constant:
                self.readers[storage_of(tensor)].append(at)
            else:
                self.barrier = at
            return tensor

        return Step(function, name, *mapped((args, kwargs), Tensor, refer), reads, [])  # type: ignore[call-arg]

    def _keep(self, tensor: Tensor) -> int:
        slot = len(self.values)
        self.values.append(tensor)
        # Held, so that no other tensor gets its id or its storage.
        self._alive.append(tensor)
        if not isinstance(tensor, nn.Parameter):
            self._slots[id(tensor)] = slot
        self._sharing[storage_of(tensor)].append(slot)
        return slot

    def _save_from_writing(self, tensor: Tensor) -> None:
        """Other views of it change unseen. They are forgotten, so a later use of one is a barrier."""
        self._spoilt |= storage_of(tensor) in self._constant or id(tensor) not in self._slots
        copies: dict[int, Tensor] = {}
        for slot in self._sharing.pop(storage_of(tensor), []):
            view = self.values[slot]
            self._slots.pop(id(view), None)
            if id(view) not in copies:
                copies[id(view)] = view.clone()
            self.values[slot] = copies[id(view)]


def storage_of(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr() if tensor.layout is torch.strided else id(tensor)


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, (tuple, list, Mapping)):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(each)


def mapped(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, kind):
        return change(value)
    if type(value) in (tuple, list):
        return type(value)([mapped(each, kind, change) for each in value])
    if type(value) is slice:
        return slice(*mapped((value.start, value.stop, value.step), kind, change))
    return {key: mapped(each, kind, change) for key, each in value.items()} if type(value) is dict else value
