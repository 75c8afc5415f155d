"""A mutant's output for a recorded batch, from only the steps that the mutant affects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from mutweb_runner.models import channels, fusion, kernels
from mutweb_runner.models.channels import Part
from mutweb_runner.models.mutants import ACTIVATIONS, Copies, Mutant, edited
from mutweb_runner.models.tape import CannotReplay, Slot, Step, Tape, mapped, storage_of, tensors_in

#: Mutants run side by side until they have this many channels between them, or as many as the layer.
_SIDE_BY_SIDE = 8
_LAID_OUT = ("conv2d", "max_pool2d", "avg_pool2d")
_BY_ADDRESS = ("as_strided", "view_as_complex", "set")

#: The slots that differ from the tape, each a Tensor or a Part.
Changed = dict[int, Any]


class Replay:
    def __init__(self, tape: Tape, prepared: fusion.Prepared | None = None) -> None:
        self._tape = tape
        channels.pool_first(tape)
        self._prepared = prepared
        self._chains = {} if prepared is None else fusion.chains_of(tape)
        self._quick: dict[int, Tensor] = {}
        self._turned: dict[int, Tensor] = {}

    def outputs(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, Callable[[], Tensor]]]:
        """For mutants of one layer. A call may raise, and then the plain way must be taken."""
        self._quick.clear()
        self._turned.clear()
        group: list[tuple[Mutant, Tensor]] = []
        for mutant in mutants:
            starts = self._starts(mutant)
            alone = mutant.edits and len(starts) == 1 and starts[0] >= self._tape.barrier
            neurons = (
                channels.neurons_edited(mutant, self._tape.steps[starts[0]], self._tape) if alone else None
            )
            copies = None if neurons is None else mutant.edits[0].copies
            if copies and self._tape.steps[starts[0]].name == "conv2d":
                yield mutant, partial(self._copied, copies, starts[0])
                continue
            if neurons is not None and channels.is_slight(mutant, neurons, self._tape.steps[starts[0]]):
                yield mutant, partial(self._nudged, mutant, neurons, starts[0])
                continue
            if neurons is None or len(neurons) == mutant.layer.neurons:
                yield mutant, partial(self._whole, mutant, starts)
                continue
            if sum(len(each) for _, each in group) + len(neurons) > max(_SIDE_BY_SIDE, mutant.layer.neurons):
                yield from self._together(group)
                group = []
            group.append((mutant, neurons))
        if group:
            yield from self._together(group)

    def _starts(self, mutant: Mutant) -> list[int]:
        """The steps that the mutant itself changes."""
        tape = self._tape
        if mutant.edits:
            return sorted(
                {at for edit in mutant.edits for at in tape.readers.get(storage_of(edit.tensor), ())}
            )
        returns = tape.returns.get(mutant.layer.module, [])
        if not mutant.linear:
            return returns
        activations = [at for at, step in enumerate(tape.steps) if step.name in ACTIVATIONS and step.args]
        return sorted({at for end in returns for at in [at for at in activations if at > end][:1]})

    def _whole(self, mutant: Mutant, starts: list[int]) -> Tensor:
        if not starts or starts[0] < self._tape.barrier:
            raise CannotReplay
        with edited(mutant.edits):
            return self._finish({}, starts[0], mutant, starts)

    def _copied(self, copies: Copies, at: int) -> Tensor:
        [made] = self._tape.steps[at].made
        return self._finish({made: channels.copied(copies, self._tape.values[made])}, at + 1)

    def _nudged(self, mutant: Mutant, neurons: Tensor, at: int) -> Tensor:
        step = self._tape.steps[at]
        given, recorded = self._rows_last(step.reads[0]), self._rows_last(step.made[0])
        return self._finish({step.made[0]: channels.nudged(mutant, neurons, given, recorded)}, at + 1)

    def _together(self, group: list[tuple[Mutant, Tensor]]) -> Iterator[tuple[Mutant, Callable[[], Tensor]]]:
        """They share each step until one mixes the channels."""
        shared: list[tuple[Changed, int]] = []
        total = sum(len(neurons) for _, neurons in group)

        def output(start: int, stop: int) -> Tensor:
            if not shared:
                shared.append(self._shared_steps(group))
            changed, at = shared[0]
            return self._finish({slot: part.piece(start, stop, total) for slot, part in changed.items()}, at)

        start = 0
        for mutant, neurons in group:
            yield mutant, partial(output, start, start + len(neurons))
            start += len(neurons)

    def _shared_steps(self, group: list[tuple[Mutant, Tensor]]) -> tuple[Changed, int]:
        tape, [first] = self._tape, self._starts(group[0][0])
        step = tape.steps[first]
        given = self._laid_out(step.reads[0], step)
        changed: Changed = {step.made[0]: channels.side_by_side(group, step, given)}
        for at, step in enumerate(tape.steps[first + 1 :], first + 1):
            if any(slot in changed for slot in step.reads):
                part = changed.get(step.reads[0]) if step.module else channels.carried(step, changed, tape)
                if part is None:
                    return changed, at
                changed[step.made[0]] = part
                self._forget(changed, step, at)
        return changed, len(tape.steps)

    def _finish(
        self, changed: Changed, first: int, mutant: Mutant | None = None, starts: Sequence[int] = ()
    ) -> Tensor:
        tape, done = self._tape, first
        for at, step in enumerate(tape.steps[first:], first):
            if at < done:
                pass
            elif at in starts:
                assert mutant
                self._mutated(step, changed, mutant)
            elif changed.keys().isdisjoint(step.reads):
                continue
            elif not self._narrowly(step, changed):
                done = self._widely(at, changed, starts)
            self._forget(changed, step, at)
        return self._value(tape.output, changed)

    def _mutated(self, step: Step, changed: Changed, mutant: Mutant) -> None:
        if mutant.linear:
            changed[step.made[0]] = self._value(step.reads[0], changed)
        elif mutant.rewire:
            (output, *args), kwargs = self._arguments(step, changed)
            changed[step.made[0]] = mutant.rewire(step.module, tuple(args), kwargs, output)
        else:
            self._run(step, changed)

    def _narrowly(self, step: Step, changed: Changed) -> bool:
        """Takes the step, if that can be done without computing all of it."""
        tape, first = self._tape, changed.get(step.reads[0])
        if step.module:
            if first is not None:
                changed[step.made[0]] = first
        elif part := channels.carried(step, changed, tape):
            changed[step.made[0]] = part
        elif isinstance(first, Part) and (more := channels.correction(step, first, tape)) is not None:
            changed[step.made[0]] = more.add_(self._laid_out(step.made[0], step))
        else:
            return False
        return True

    def _widely(self, at: int, changed: Changed, starts: Sequence[int]) -> int:
        """Takes the step, or the chain that it leads. Gives the first step that is left."""
        chain, steps = self._chains.get(at), self._tape.steps
        if not chain or self._prepared is None or any(start in chain.steps for start in starts):
            self._run(steps[at], changed)
            return at + 1
        output = chain.output(partial(self._value, changed=changed), self._prepared)
        changed[steps[chain.steps[-1]].made[0]] = output
        return chain.steps.stop

    def _run(self, step: Step, changed: Changed) -> None:
        if step.name in _BY_ADDRESS:
            raise CannotReplay
        args, kwargs = self._arguments(step, changed)
        if step.module:
            result = args[0]
        elif step.name in _LAID_OUT and args and isinstance(step.args[0], Slot):
            slot = step.args[0].index
            given = _suited(args[0], step) if slot in changed else self._laid_out(slot, step)
            result = channels.out_of_place(step, given, args[1:], kwargs)
        elif step.name == "view" and not isinstance(args[-1], torch.dtype):
            # With the channels last, a view may need a copy.
            result = args[0].reshape(*args[1:], **kwargs)
        else:
            result = (
                channels.out_of_place(step, args[0], args[1:], kwargs)
                if step.in_place
                else step.function(*args, **kwargs)
            )
        made = list(tensors_in(result))
        if [each.shape for each in made] != [self._tape.values[slot].shape for slot in step.made]:
            raise CannotReplay
        if not made and not (isinstance(result, (bool, int, float, list)) and result == step.revealed):
            raise CannotReplay
        changed.update(zip(step.made, made))

    def _arguments(self, step: Step, changed: Changed) -> Any:
        return mapped((step.args, step.kwargs), Slot, lambda slot: self._value(slot.index, changed))

    def _value(self, slot: int, changed: Changed) -> Tensor:
        value: Tensor | Part = changed.get(slot, self._tape.values[slot])
        if isinstance(value, Part):
            value = changed[slot] = self._tape.values[slot].index_copy(
                value.axis, value.channels, value.values
            )
        return value

    def _laid_out(self, slot: int, step: Step) -> Tensor:
        if step.name not in _LAID_OUT:
            return self._tape.values[slot]
        if slot not in self._quick:
            self._quick[slot] = _suited(self._tape.values[slot], step)
        return self._quick[slot]

    def _rows_last(self, slot: int) -> Tensor:
        if slot not in self._turned:
            self._turned[slot] = kernels.rows_last(self._tape.values[slot])
        return self._turned[slot]

    def _forget(self, changed: Changed, step: Step, at: int) -> None:
        for slot in (*step.reads, *step.made):
            if self._tape.last_read.get(slot, at) <= at:
                changed.pop(slot, None)


def _suited(tensor: Tensor, step: Step) -> Tensor:
    if step.name == "max_pool2d" and kernels.halves(tensor, *step.args[1:], **step.kwargs):
        return tensor
    weight = step.args[1] if step.name == "conv2d" and len(step.args) > 1 else None
    return kernels.suited(tensor, weight) if isinstance(weight, Tensor) else kernels.quick(tensor)
