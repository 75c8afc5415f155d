"""Runs a convolution or a linear layer, and the steps right after it, as one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from mutweb_runner.models import channels, kernels
from mutweb_runner.models.tape import Slot, Step, Tape

#: By the arguments that each was made of, which it holds so that their ids stay theirs. It outlives a tape.
Prepared = dict[tuple[object, ...], tuple[kernels.Convolution, Any]]


@dataclass
class Chain:
    """Steps in a row, of which only the last one's output is read later."""

    steps: range
    lead: Step
    norm: Step | None = None
    #: The slot that a skip connection adds.
    added: int | None = None
    has_relu: bool = False

    def output(self, value_of: Callable[[int], Tensor], prepared: Prepared) -> Tensor:
        """Only while none of its weights is edited, since they are prepared once."""
        given = value_of(self.lead.reads[0])
        if self.lead.name == "linear":
            result = kernels.linear(given, *self.lead.args[1:])
        else:
            result = self._convolution(given, prepared)(given)
        if self.added is not None:
            result.add_(value_of(self.added))
        # Not left to oneDNN, whose ReLU may turn NaN into zero.
        return result.relu_() if self.has_relu else result

    def _convolution(self, given: Tensor, prepared: Prepared) -> kernels.Convolution:
        weight, bias, *settings = parts = self.lead.args[1:]
        parts += (*self.norm.args[1:], *self.norm.kwargs.values()) if self.norm else ()
        key = tuple(id(each) if torch.is_tensor(each) else repr(each) for each in parts)
        if key not in prepared:
            if self.norm:
                weight, bias = _folded(weight, bias, self.norm)
            prepared[key] = kernels.Convolution(weight, bias, tuple(settings), given), parts
        return prepared[key][0]


def chains_of(tape: Tape) -> dict[int, Chain]:
    """By their first step."""
    return {at: _chain(tape, at) for at, step in enumerate(tape.steps) if _can_lead(step, tape)}


def _can_lead(step: Step, tape: Tape) -> bool:
    if (step.name, len(step.args)) not in (("conv2d", 7), ("linear", 3)) or step.kwargs:
        return False
    if len(step.reads) != 1 or not isinstance(step.args[0], Slot):
        return False
    made = tape.values[step.made[0]]
    # Under autocast the output is coarser than the weights.
    return made.dtype == step.args[1].dtype and (step.name == "linear" or made.ndim == 4)


def _chain(tape: Tape, first: int) -> Chain:
    lead = tape.steps[first]
    longest = Chain(range(first, first + 1), lead)
    norm, added, has_relu, inner = None, None, False, list[int]()
    for at, step, slot in _followers(tape, first):
        others = [each for each in step.reads if each != slot]
        inner.append(slot)
        is_bare = added is None and not has_relu
        if step.name == "relu":
            has_relu = True
        elif is_bare and not norm and lead.name == "conv2d" and channels.is_fixed_norm(step):
            norm = step
        elif is_bare and channels.is_plain_sum(step, tape) and others and others[0] not in inner:
            added = others[0]
        elif not step.module:
            break
        if all(tape.last_read[each] <= at for each in inner):
            longest = Chain(range(first, at + 1), lead, norm, added, has_relu)
    return longest


def _followers(tape: Tape, first: int) -> Iterator[tuple[int, Step, int]]:
    """The next steps, as long as each takes the slot that the one before it made."""
    for at in range(first + 1, len(tape.steps)):
        step, slot = tape.steps[at], tape.steps[at - 1].made[0]
        if len(step.made) != 1 or slot not in (step.reads[:1] if step.module else step.reads):
            return
        yield at, step, slot


def _folded(weight: Tensor, bias: Tensor | None, norm: Step) -> tuple[Tensor, Tensor]:
    """Of the one convolution that also normalises."""
    (mean, variance), scale, shift = norm.args[1:], norm.kwargs.get("weight"), norm.kwargs.get("bias")
    scale = (variance + norm.kwargs.get("eps", 1e-5)).rsqrt() * (1 if scale is None else scale)
    bias = (-mean if bias is None else bias - mean) * scale
    return weight * scale[:, None, None, None], bias if shift is None else bias + shift
