"""Runs all mutants on the test data, a batch at a time, so that one record serves them all."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Union

import torch
from torch import Tensor

from mutweb_runner.declared import is_out_of_memory
from mutweb_runner.models.data import Data, Inputs
from mutweb_runner.models.fusion import Prepared
from mutweb_runner.models.layers import Layer
from mutweb_runner.models.mutants import Mutant
from mutweb_runner.models.oracles import Classification, Judge, Regression, Tally
from mutweb_runner.models.replay import Replay
from mutweb_runner.models.subject import Subject
from mutweb_runner.models.tape import Tape

Oracle = Union[Classification, Regression]

#: With fewer rows at once, the cost of each call to torch outweighs what the cache saves.
_LEAST_TAPE_BYTES, _MOST_TAPE_BYTES, _TAPE_BYTES_PER_WEIGHT = 64 << 20, 512 << 20, 16
_GPU_TAPE_BYTES = 4 << 30
_PROBE_ROWS, _LARGEST_BATCH = 2, 16_384
_AGREEMENT = 1e-3


class Evaluation:
    def __init__(
        self,
        subject: Subject,
        data: Data,
        oracle: Oracle,
        mutants: Sequence[Mutant],
        still_working: Callable[[], None] = lambda: None,
    ) -> None:
        self.tallies = {mutant: Tally() for mutant in mutants}
        #: The rows that each mutant was spared.
        self.untried = {mutant: torch.arange(0) for mutant in mutants}
        #: How many times a mutant's batch went the plain way.
        self.plain_batches = 0
        self._subject, self._data, self._oracle = subject, data, oracle
        self._active = list(mutants)
        self._still_working = still_working
        self._marked = {mutant.layer.module for mutant in mutants if not mutant.edits}
        # Half precision rounds too coarsely for a shortcut to give the same verdicts.
        is_exact = subject.floats in (torch.float32, torch.float64)
        self._can_record = is_exact and not any(
            isinstance(module, torch.jit.ScriptModule) for module in subject.model.modules()
        )
        self._checked: dict[tuple[Layer, bool], bool] = {}
        self._prepared: Prepared | None = {}

    def run(self, seconds: float | None = None) -> None:
        started, urgency = time.monotonic(), self._oracle.urgency().cpu()
        spans = list(self._data.spans())
        orders = [urgency[start : start + len(block)].argsort(stable=True) for start, block in spans]
        left, work = torch.cat([start + order for (start, _), order in zip(spans, orders)]), 0
        most = _LARGEST_BATCH
        for (start, block), order in zip(spans, orders):
            size = self._batch_size(block)
            while len(order) and self._active:
                places = order[: min(size, most)]
                try:
                    self._batch(block, places, start + places, len(urgency) - len(left))
                except (RuntimeError, MemoryError) as error:
                    if not is_out_of_memory(error) or (len(places) == 1 and not self._prepared):
                        raise
                    if len(places) == 1:
                        # The last thing to give up is the second copy of the convolutions' weights.
                        self._prepared = None
                    most = max(1, len(places) // 2)
                    continue
                work += len(places) * len(self._active)
                order, left = order[len(places) :], left[len(places) :]
                spent, room = time.monotonic() - started, len(self._active)
                if seconds is not None and len(left):
                    room = max(0, int((seconds - spent) / (spent / work * len(left))))
                self._retire(left, room)

    def _retire(self, left: Tensor, room: int) -> None:
        """Drops those that are sure to be discarded, and those past the `room` that the time left has."""
        tallies = self.tallies
        going = [
            m for m in self._active if not (tallies[m].error or self._oracle.is_discarded(tallies[m], left))
        ]
        for mutant in going[room:]:
            tallies[mutant].out_of_time = True
        going = going[:room]
        self.untried.update(dict.fromkeys(set(self._active) - set(going), left))
        self._active = going

    def _batch_size(self, block: Inputs) -> int:
        rows = torch.arange(min(_PROBE_ROWS, len(block)))
        if len(block) > _PROBE_ROWS and (tape := self._record(block, rows)):
            return max(1, self._tape_bytes() * len(rows) // tape.size())
        return self._subject.batch_size

    def _tape_bytes(self) -> int:
        if self._subject.device.type == "cuda":
            return _GPU_TAPE_BYTES
        weights = sum(each.numel() for each in self._subject.model.parameters())
        return min(max(_LEAST_TAPE_BYTES, _TAPE_BYTES_PER_WEIGHT * weights), _MOST_TAPE_BYTES)

    def _record(self, block: Inputs, places: Tensor) -> Tape | None:
        if not self._can_record:
            return None
        try:
            return Tape(
                self._subject.model,
                self._marked,
                self._subject.placed(block.take(places)),
                self._subject.width,
            )
        except Exception as error:
            if is_out_of_memory(error):
                raise
            self._can_record = False
            return None

    def _batch(self, block: Inputs, places: Tensor, rows: Tensor, done: int) -> None:
        """Changes no tally unless it finishes."""
        tape, judge = self._record(block, places), self._oracle.judge_of(rows)
        found = {mutant: Tally(tried=done) for mutant in self._active}
        for mutant, shortcut in self._shortcuts(tape):
            self._judge(mutant, shortcut, block, places, judge, found[mutant])
            self._still_working()
        for mutant, part in found.items():
            self.tallies[mutant].add(part, len(places))

    def _shortcuts(self, tape: Tape | None) -> Iterator[tuple[Mutant, Callable[[], Tensor] | None]]:
        by_layer = defaultdict(list)
        for mutant in self._active:
            by_layer[mutant.layer].append(mutant)
        replay = tape and Replay(tape, self._prepared)
        for mutants in by_layer.values():
            yield from replay.outputs(mutants) if replay else ((mutant, None) for mutant in mutants)

    def _judge(
        self,
        mutant: Mutant,
        shortcut: Callable[[], Tensor] | None,
        block: Inputs,
        places: Tensor,
        judge: Judge,
        tally: Tally,
    ) -> None:
        def plainly(some: Tensor) -> Tensor:
            with mutant.applied():
                return self._subject.scores(block, places[some.cpu()])

        try:
            if shortcut and (scores := self._trusted(mutant, shortcut, plainly, len(places))) is not None:
                judge(tally, scores, plainly)
            else:
                self.plain_batches += 1
                judge(tally, plainly(torch.arange(len(places))), None)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            tally.error = f"{type(error).__name__}: {error}"

    def _trusted(
        self, mutant: Mutant, shortcut: Callable[[], Tensor], plainly: Callable[[Tensor], Tensor], rows: int
    ) -> Tensor | None:
        """A layer's first shortcut of each kind is compared with the plain way, on a few rows."""
        kind = (mutant.layer, bool(mutant.edits))
        if self._checked.get(kind) is False:
            return None
        try:
            scores = self._subject.as_scores(shortcut(), rows)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            return None
        if kind not in self._checked:
            expected = plainly(torch.arange(min(_PROBE_ROWS, rows)))
            error_size = (scores[: len(expected)] - expected).abs().max()
            self._checked[kind] = bool(error_size <= _AGREEMENT * expected.abs().max())
        return scores if self._checked[kind] else None
