"""Carries a change that is confined to some channels through the steps that keep it so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from mutweb_runner.models.kernels import halved, halves, quick, suited
from mutweb_runner.models.mutants import ACTIVATIONS, Copies, Mutant, edited
from mutweb_runner.models.tape import Slot, Step, Tape

_EACH_VALUE = ACTIVATIONS | {"dropout", "dropout1d", "dropout2d", "dropout3d", "contiguous", "clone"}
_POOLS = {
    f"{kind}_pool{dimensions}d": dimensions + 2
    for kind in ("max", "avg", "adaptive_avg", "adaptive_max")
    for dimensions in (1, 2, 3)
}
_MIXING = {"linear": 0, "conv1d": 3, "conv2d": 4, "conv3d": 5}
_FLATTENING = ("flatten", "view", "reshape")
_ADDING = ("add", "__add__", "__iadd__", "__radd__")
#: Past this share of a layer's inputs, computing it anew is quicker than correcting it.
_FEW = 0.4
#: Up to this many changed weights a channel, adding each one's share is quicker than convolving.
_FEW_TAPS = 4


@dataclass
class Part:
    """A recorded tensor with other values in some channels. Mutants side by side may repeat a channel."""

    channels: Tensor
    values: Tensor
    axis: int

    def piece(self, start: int, stop: int, of: int) -> Part:
        """One mutant's share. Each of the `of` channels at the start may have been flattened into many."""
        each = len(self.channels) // of
        values = self.values.narrow(self.axis, start * each, (stop - start) * each)
        return Part(self.channels[start * each : stop * each], values, self.axis)


def neurons_edited(mutant: Mutant, step: Step, tape: Tape) -> Tensor | None:
    """The output channels of this step that the mutant's edits reach; None if it cannot be told."""
    layer, args = mutant.layer, step.args
    if step.name == "batch_norm":
        fits = step.kwargs.get("weight") is layer.weight and step.kwargs.get("bias") is layer.bias
        fits = fits and is_fixed_norm(step)
    else:
        fits = _mixes(step, tape) and args[1] is layer.weight and (*args, None)[2] is layer.bias
    if not fits or layer.axis:
        return None
    return (mutant.edits[0].places // layer.weight[0].numel()).bincount().nonzero()[:, 0]


def side_by_side(group: Sequence[tuple[Mutant, Tensor]], step: Step, given: Tensor) -> Part:
    """The edited channels of several mutants of one layer, in one call."""
    layer, weights, biases = group[0][0].layer, [], []
    for mutant, neurons in group:
        with edited(mutant.edits):
            weights.append(layer.weight[neurons])
            biases += [] if layer.bias is None else [layer.bias[neurons]]
    channels = torch.cat([neurons for _, neurons in group])
    weight, bias = torch.cat(weights), torch.cat(biases) if biases else None
    if step.name == "batch_norm":
        return _normalised(step, Part(channels, _picked(given, 1, channels), 1), weight, bias)
    if step.name == "conv2d":
        weight = suited(weight, layer.weight)
    values = step.function(given, weight, bias, *step.args[3:], **step.kwargs)
    return Part(channels, values, values.ndim - 1 if step.name == "linear" else 1)


def copied(copies: Copies, recorded: Tensor) -> Part:
    """A convolution's edited channels, without convolving."""
    return Part(copies.neurons, recorded.index_select(1, copies.sources).mul_(copies.factor), 1)


def is_slight(mutant: Mutant, neurons: Tensor, step: Step) -> bool:
    """It changes a few weights of a convolution that has no stride, padding or dilation."""
    is_plain = step.name == "conv2d" and not step.kwargs and step.args[3:6] == ((1, 1), (0, 0), (1, 1))
    return is_plain and len(mutant.edits) == 1 and len(mutant.edits[0].places) <= _FEW_TAPS * len(neurons)


def nudged(mutant: Mutant, neurons: Tensor, given: Tensor, recorded: Tensor) -> Part:
    """A convolution's edited channels: each changed weight adds a shifted copy of the input to the record.

    The input and the record come with their rows last.
    """
    edit, weight = mutant.edits[0], mutant.layer.weight
    height, width = recorded.shape[1:3]
    values, places = recorded.index_select(0, neurons), {each: at for at, each in enumerate(neurons.tolist())}
    for place, change in zip(edit.places.tolist(), (edit.values - weight.take(edit.places)).tolist()):
        # Not `unravel_index`, which imports SymPy.
        place, left = divmod(place, weight.shape[3])
        place, top = divmod(place, weight.shape[2])
        neuron, channel = divmod(place, weight.shape[1])
        values[places[neuron]].add_(given[channel, top : top + height, left : left + width], alpha=change)
    return Part(neurons, values.movedim(-1, 0), 1)


def pool_first(tape: Tape) -> None:
    """ReLU and then max pooling give the same the other way round, with a quarter of the values for ReLU."""
    readers = Counter(slot for step in tape.steps for slot in step.reads)
    for at, (relu, pool) in enumerate(zip(tape.steps, tape.steps[1:])):
        if (relu.name, pool.name) != ("relu", "max_pool2d") or at <= tape.barrier or len(pool.made) != 1:
            continue
        given, between = (*relu.reads, -1)[0], relu.made[0]
        if (relu.args[:1], pool.args[:1]) != ((Slot(given),), (Slot(between),)):
            continue
        if readers[between] == 1 and between != tape.output:
            tape.values[between] = out_of_place(pool, tape.values[given], pool.args[1:], pool.kwargs)
            tape.steps[at] = replace(pool, args=(Slot(given), *pool.args[1:]), reads=[given], made=[between])
            tape.steps[at + 1] = replace(
                relu, args=(Slot(between), *relu.args[1:]), reads=[between], made=pool.made
            )


def carried(step: Step, changed: Mapping[int, Any], tape: Tape) -> Part | None:
    """The step's output, if one part is all that it reads of the change and it keeps the channels apart."""
    slots = [slot for slot in step.reads if slot in changed]
    if len(slots) != 1 or not isinstance(part := changed[slots[0]], Part) or len(step.made) != 1:
        return None
    before, after, args = tape.values[slots[0]], tape.values[step.made[0]], step.args
    if is_plain_sum(step, tape):
        other = tape.values[step.reads[step.reads[0] == slots[0]]]
        return Part(part.channels, part.values + _picked(other, part.axis, part.channels), part.axis)
    if len(step.reads) > 1 or args[:1] != (Slot(slots[0]),):
        return None
    if step.name in _EACH_VALUE or (_POOLS.get(step.name) == before.ndim and part.axis == 1):
        return Part(part.channels, out_of_place(step, part.values, args[1:], step.kwargs), part.axis)
    if part.axis == 1 and is_fixed_norm(step):
        weight, bias = (step.kwargs.get(name) for name in ("weight", "bias"))
        return _normalised(
            step, part, *(None if each is None else each[part.channels] for each in (weight, bias))
        )
    is_flat = after.shape == (len(before), before[0].numel()) and after.dtype == before.dtype
    if step.name in _FLATTENING and part.axis == 1 and is_flat:
        each = before[0, 0].numel()
        places = part.channels[:, None] * each + torch.arange(each, device=before.device)
        return Part(places.reshape(-1), part.values.flatten(1), 1)
    return None


def correction(step: Step, part: Part, tape: Tape) -> Tensor | None:
    """What to add to a linear layer's or a convolution's recorded output, for a change in a few inputs."""
    if not _mixes(step, tape):
        return None
    before = tape.values[step.reads[0]]
    axis = before.ndim - 1 if step.name == "linear" else 1
    if part.axis != axis or len(part.channels) > _FEW * before.shape[axis]:
        return None
    difference = part.values - before.index_select(axis, part.channels)
    weight = step.args[1].index_select(1, part.channels)
    if step.name == "conv2d":
        difference, weight = suited(difference, step.args[1]), suited(weight, step.args[1])
    result: Tensor = step.function(difference, weight, None, *step.args[3:], **step.kwargs)
    return result


def out_of_place(step: Step, first: Tensor, rest: Any, kwargs: Mapping[str, Any]) -> Any:
    """Calls the step, and leaves `first` as it is."""
    if step.name == "contiguous":
        return first
    if step.name == "max_pool2d" and halves(first, *rest, **kwargs):
        return halved(first)
    if not step.in_place:
        return step.function(first, *rest, **kwargs)
    if kwargs.get("inplace"):
        return step.function(first, *rest, **{**kwargs, "inplace": False})
    if step.name in _ADDING:
        return first.add(*rest, **kwargs).to(first.dtype)
    step.function(copy := first.clone(), *rest, **kwargs)
    return copy


def is_fixed_norm(step: Step) -> bool:
    """Batch norm by its running statistics."""
    is_usual = step.name == "batch_norm" and len(step.args) == 3 and len(step.reads) == 1
    is_usual = is_usual and isinstance(step.args[0], Slot)
    return is_usual and step.args[1] is not None and not step.kwargs.get("training")


def is_plain_sum(step: Step, tape: Tape) -> bool:
    """Of two recorded tensors of one shape and type."""
    if step.name not in _ADDING or not len(step.args) == len(step.reads) == 2 or step.kwargs:
        return False
    one, other = (tape.values[slot] for slot in step.reads)
    return one.shape == other.shape and one.dtype == other.dtype


def _mixes(step: Step, tape: Tape) -> bool:
    """A linear layer or an ungrouped convolution, of a batch, with weights that are no step's result."""
    if step.name not in _MIXING or len(step.args) < 2 or len(step.reads) != 1 or "bias" in step.kwargs:
        return False
    if not (isinstance(step.args[0], Slot) and torch.is_tensor(step.args[1]) and step.args[1].ndim > 1):
        return False
    given = tape.values[step.reads[0]]
    return step.name == "linear" or (
        given.ndim == _MIXING[step.name] and given.shape[1] == step.args[1].shape[1]
    )


def _normalised(step: Step, part: Part, weight: Tensor | None, bias: Tensor | None) -> Part:
    statistics = [each[part.channels] for each in step.args[1:]]
    values = step.function(part.values, *statistics, **{**step.kwargs, "weight": weight, "bias": bias})
    return Part(part.channels, values, 1)


def _picked(tensor: Tensor, axis: int, channels: Tensor) -> Tensor:
    return quick(tensor.index_select(axis, channels))
