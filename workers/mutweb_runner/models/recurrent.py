"""Mutants of an RNN's, LSTM's or GRU's state and gates. torch fuses the steps, so they are unrolled here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from mutweb_runner.models.layers import Layer
from mutweb_runner.models.mutants import Mutant

_GATES = {"LSTM": ("input gate", "forget gate", "output gate"), "GRU": ("reset gate", "update gate")}
_STATES = {"LSTM": ("hidden state", "cell state")}
_CHANGES = {
    "clear": "set to zero",
    "reset": "put back to its value of the step before",
    "fuzzing": "under noise",
    "precision": "rounded to one decimal",
}
_ONE_STEP_IN, _NOISE = 10, 0.1


@dataclass
class Fault:
    """At one step in ten, in every layer and direction of the module."""

    part: str
    change: str
    phase: int
    #: One value a unit, the same for every row, so that a batch's company does not matter.
    noise: Tensor

    def on(self, part: str, value: Tensor, earlier: Tensor | None, due: Tensor) -> Tensor:
        if part != self.part:
            return value
        if self.change == "fuzzing":
            changed = value + self.noise[: value.shape[1]].to(value)
        elif self.change == "precision":
            changed = (value * 10).round() / 10
        elif self.change == "reset":
            changed = value if earlier is None else earlier
        else:
            changed = torch.zeros_like(value)
        return torch.where(due, changed, value)


def streams(
    layer: Layer, name: str, steps: int, generator_for: Callable[..., torch.Generator]
) -> Iterator[tuple[str, Iterator[Mutant]]]:
    module = layer.module
    if not isinstance(module, nn.RNNBase) or type(module).forward.__module__ != nn.RNNBase.__module__:
        return

    def mutants(operator: str, parts: tuple[str, ...], change: str) -> Iterator[Mutant]:
        for index in range(_ONE_STEP_IN * len(parts)):
            # Step 1 comes first: every sequence of two has it, and there is a state by then.
            part, phase = parts[index % len(parts)], (index // len(parts) + 1) % _ONE_STEP_IN
            # At the first step, there is no earlier gate to go back to.
            if (phase or _ONE_STEP_IN * (operator == "gate-reset")) >= steps:
                continue
            noise = _NOISE * torch.randn(module.hidden_size, generator=generator_for(operator, index))
            words = (
                f"the {part} of {name} {_CHANGES[change]} at steps {phase}, {phase + _ONE_STEP_IN} and so on"
            )
            yield Mutant(
                operator, layer, index, words, rewire=partial(unrolled, Fault(part, change, phase, noise))
            )

    for kind, parts in (
        ("state", _STATES.get(module.mode, ("hidden state",))),
        ("gate", _GATES.get(module.mode)),
    ):
        for change in _CHANGES if parts else ():
            assert parts
            yield f"{kind}-{change}", mutants(f"{kind}-{change}", parts, change)


def unrolled(fault: Fault, module: Any, args: Any, kwargs: Any, output: Any) -> Any:
    """What the module returns, under a fault."""
    given = dict(zip(("input", "hx"), args), **kwargs)
    sequence, start = given["input"], given.get("hx")
    is_packed = isinstance(sequence, PackedSequence)
    is_single = not is_packed and sequence.ndim == 2
    if is_packed:
        steps, lengths = pad_packed_sequence(sequence)
    else:
        steps = (
            sequence[:, None] if is_single else sequence.transpose(0, 1) if module.batch_first else sequence
        )
        lengths = torch.full((steps.shape[1],), len(steps))
    is_lstm = module.mode == "LSTM"
    like = output[1] if is_lstm else (output[1],)
    starts = [torch.zeros_like(each) for each in like] if start is None else start if is_lstm else [start]
    starts = [each[:, None] if is_single else each for each in starts]
    ends: list[list[Tensor]] = []
    for depth in range(module.num_layers):
        directions = []
        for suffix in ("", "_reverse")[: 1 + module.bidirectional]:
            state = [each[len(ends)] for each in starts]
            outputs, end = _pass(fault, module, f"l{depth}{suffix}", steps, lengths.to(steps.device), state)
            directions.append(outputs)
            ends.append(end)
        steps = torch.cat(directions, 2)
    states = [torch.stack(each).view_as(model) for each, model in zip(zip(*ends), like)]
    result: Any
    if is_packed:
        order = torch.arange(len(lengths)) if sequence.sorted_indices is None else sequence.sorted_indices
        result = sequence._replace(data=pack_padded_sequence(steps[:, order], lengths[order.cpu()]).data)
    else:
        result = steps[:, 0] if is_single else steps.transpose(0, 1) if module.batch_first else steps
    return result, tuple(states) if is_lstm else states[0]


def _pass(
    fault: Fault, module: Any, suffix: str, steps: Tensor, lengths: Tensor, state: list[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    def own(name: str) -> Any:
        return getattr(module, f"{name}_{suffix}", None)

    from_inputs = functional.linear(steps, own("weight_ih"), own("bias_ih"))
    is_reversed, outputs = suffix.endswith("reverse"), []
    gates: dict[str, Tensor] = {}
    for step in reversed(range(len(steps))) if is_reversed else range(len(steps)):
        taken = lengths - 1 - step if is_reversed else torch.full_like(lengths, step)
        due, inside = (taken % _ONE_STEP_IN == fault.phase)[:, None], (step < lengths)[:, None]
        # Before a row's first step, the gates have seen only padding.
        gate = partial(_gate, fault, gates, due & (taken > 0)[:, None] if fault.change == "reset" else due)
        from_state = functional.linear(state[0], own("weight_hh"), own("bias_hh"))
        if module.mode == "LSTM":
            admit, forget, candidate, emit = (from_inputs[step] + from_state).chunk(4, 1)
            cell = gate("forget gate", forget) * state[1] + gate("input gate", admit) * candidate.tanh()
            cell = fault.on("cell state", cell, state[1], due)
            hidden = gate("output gate", emit) * cell.tanh()
            new = [functional.linear(hidden, own("weight_hr")) if module.proj_size else hidden, cell]
        elif module.mode == "GRU":
            given, held = from_inputs[step].chunk(3, 1), from_state.chunk(3, 1)
            candidate = (given[2] + gate("reset gate", given[0] + held[0]) * held[2]).tanh()
            new = [torch.lerp(candidate, state[0], gate("update gate", given[1] + held[1]))]
        else:
            new = [(torch.relu if module.mode == "RNN_RELU" else torch.tanh)(from_inputs[step] + from_state)]
        new[0] = fault.on("hidden state", new[0], state[0], due)
        state = [torch.where(inside, after, before) for after, before in zip(new, state)]
        outputs.append(state[0])
    return torch.stack(outputs[::-1] if is_reversed else outputs), state


def _gate(fault: Fault, gates: dict[str, Tensor], due: Tensor, part: str, value: Tensor) -> Tensor:
    gates[part] = fault.on(part, value.sigmoid(), gates.get(part), due)
    return gates[part]
