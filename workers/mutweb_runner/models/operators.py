"""Makes a model's mutants, spread evenly over its layers and then over the operators."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count, islice, zip_longest
from typing import Any

import torch
from torch import Tensor

from mutweb_runner.models import recurrent
from mutweb_runner.models.layers import Layer
from mutweb_runner.models.mutants import Copies, Edit, Mutant
from mutweb_runner.models.survey import Survey

_SHARE_OF_WEIGHTS, _SHARE_OF_NEURONS = 0.05, 0.01


def generator_for(*parts: object) -> torch.Generator:
    """On the CPU and from the mutant's own name, so that every device and run makes the same one."""
    return torch.Generator().manual_seed(zlib.crc32(" ".join(map(str, parts)).encode()))


def fuzzed(layer: Layer, number: int, generator: torch.Generator) -> list[Edit]:
    places = torch.randperm(layer.weight.numel(), generator=generator)[:number].clone()
    noise = torch.randn(number, generator=generator) * (float(layer.weight.std(unbiased=False)) or 1)
    return [_edit(layer.weight, places, lambda values: values + noise.to(values))]


def shuffled(layer: Layer, neurons: Tensor, generator: torch.Generator) -> list[Edit]:
    places = layer.places(neurons)
    order = torch.rand(places.shape, generator=generator).argsort(1)
    return [_edit(layer.weight, places, lambda values: values.gather(1, order.to(values.device)))]


def switched(layer: Layer, neurons: Tensor, generator: torch.Generator) -> list[Edit]:
    return _of_neurons(layer, neurons, lambda values: values.flip(0), neurons.flip(0), 1)


def inverted(layer: Layer, neurons: Tensor, generator: torch.Generator) -> list[Edit]:
    return _of_neurons(layer, neurons, torch.neg, neurons, -1)


def blocked(layer: Layer, neurons: Tensor, generator: torch.Generator) -> list[Edit]:
    return _of_neurons(layer, neurons, torch.zeros_like, neurons, 0)


#: What each does to its neurons, and the words for it.
NEURON_OPERATORS = {
    "weight-shuffling": (shuffled, "the incoming weights of {} shuffled"),
    "neuron-switch": (switched, "{} switched"),
    "neuron-activation-inverse": (inverted, "the sign of {} inverted"),
    "neuron-block": (blocked, "{} blocked"),
}


def mutants_of(
    layers: Sequence[Layer], survey: Survey, seed: int, number: int, operators: Collection[str] | None = None
) -> list[Mutant]:
    """At least one a layer. Any first part of the list is spread evenly too."""

    def of(turn: int, layer: Layer) -> Iterator[Mutant]:
        streams = [
            made for name, made in _streams(layer, survey, seed) if operators is None or name in operators
        ]
        # Each layer starts at another operator, or a deep model would see only the first few.
        turn %= len(streams) or 1
        return _in_turn([*streams[turn:], *streams[:turn]])

    used = [layer for layer in layers if survey.uses(layer)]
    return list(islice(_in_turn([of(*each) for each in enumerate(used)]), max(number, len(used))))


def _in_turn(streams: list[Iterator[Mutant]]) -> Iterator[Mutant]:
    return (mutant for one_of_each in zip_longest(*streams) for mutant in one_of_each if mutant)


def _streams(layer: Layer, survey: Survey, seed: int) -> Iterator[tuple[str, Iterator[Mutant]]]:
    yield "gaussian-fuzzing", _fuzzings(layer, seed)
    for operator in NEURON_OPERATORS:
        yield operator, _neuron_mutants(operator, layer, seed)
    if not layer.leads:
        return
    name = layer.name.rpartition(".")[0] or "the layer"
    whole = []
    if layer.module in survey.keeping_shape:
        whole.append(Mutant("layer-deactivation", layer, 0, f"{name} left out", rewire=_left_out))
        whole.append(Mutant("layer-addition", layer, 0, f"{name} applied twice", rewire=_twice))
    if activation := survey.activations.get(layer.module):
        whole.append(Mutant("activation-removal", layer, 0, f"no {activation} after {name}", linear=True))
    for mutant in whole:
        yield mutant.operator, iter([mutant])
    if steps := survey.steps.get(layer.module):
        yield from recurrent.streams(
            layer, name, steps, lambda *parts: generator_for(seed, layer.name, *parts)
        )


def _fuzzings(layer: Layer, seed: int) -> Iterator[Mutant]:
    size = layer.weight.numel()
    number = max(1, round(size * _SHARE_OF_WEIGHTS))
    for index in count():
        change = f"noise on {number} of the {size} weights in {layer.name} (draw {index + 1})"
        edits = fuzzed(layer, number, generator_for(seed, layer.name, index))
        yield Mutant("gaussian-fuzzing", layer, index, change, edits)


def _neuron_mutants(operator: str, layer: Layer, seed: int) -> Iterator[Mutant]:
    """No neuron is taken twice, and an edit that changes nothing is no mutant."""
    edit, words = NEURON_OPERATORS[operator]
    generator = generator_for(seed, layer.name, operator)
    number = max(1, round(layer.neurons * _SHARE_OF_NEURONS))
    number += number % 2 if edit is switched else 0
    for index, neurons in enumerate(torch.split(torch.randperm(layer.neurons, generator=generator), number)):
        edits = edit(layer, neurons, generator)
        if any(not torch.equal(each.tensor.take(each.places), each.values) for each in edits):
            named = " and ".join(map(str, sorted(neurons.tolist()))) if len(neurons) <= 2 else ""
            which = f"neuron{'s' * (len(neurons) > 1)} {named}" if named else f"{len(neurons)} neurons"
            yield Mutant(operator, layer, index, words.format(f"{which} in {layer.name}"), edits)


def _of_neurons(
    layer: Layer, neurons: Tensor, change: Callable[[Tensor], Tensor], sources: Tensor, factor: int
) -> list[Edit]:
    edits = [_edit(layer.weight, layer.places(neurons), change)]
    edits[0].copies = Copies(neurons.to(layer.weight.device), sources.to(layer.weight.device), factor)
    return edits if layer.bias is None else [*edits, _edit(layer.bias, neurons, change)]


def _edit(tensor: Tensor, places: Tensor, change: Callable[[Tensor], Tensor]) -> Edit:
    places = places.to(tensor.device)
    return Edit(tensor, places.reshape(-1), change(tensor.detach().take(places)).reshape(-1))


def _left_out(module: Any, args: Any, kwargs: Any, output: Any) -> Any:
    same = args[0].clone()
    return (same, *output[1:]) if isinstance(output, tuple) else same


def _twice(module: Any, args: Any, kwargs: Any, output: Any) -> Any:
    first = output[0] if isinstance(output, tuple) else output
    # `forward`, since a call would come through this hook again. Self-attention takes its input thrice.
    return module.forward(*(first if each is args[0] else each for each in args), **kwargs)
