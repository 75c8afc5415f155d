"""Screens inputs by their label change rate: mutants often relabel an adversarial one.

`Screen` is public, and needs only torch. See docs/screening.md.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from mutweb_contract.model_messages import KEPT_ACCURACY, Screened
from mutweb_runner.declared import DoesNotApply, ProjectFailed
from mutweb_runner.models.data import Data, Inputs
from mutweb_runner.models.draws import drawn, fuzzing_at
from mutweb_runner.models.labels import Labels, margins
from mutweb_runner.models.layers import layers_of
from mutweb_runner.models.mutants import edited
from mutweb_runner.models.subject import Subject, copied

NORMAL, SUSPICIOUS = "normal", "suspicious"

_RATE = 0.05
#: The noise is as strong as leaves two mutants in three accurate. It is sought between these strengths.
_WEAKEST, _STRONGEST, _BISECTIONS, _PILOTS, _PILOTS_KEPT = 2**-8, 2**4, 7, 24, 16
_FEWEST_DRAWS_PER_MUTANT, _MOST_DRAWS_PER_MUTANT, _FEWEST_KEPT = 3, 10, 20
_NORMAL_SHARE = 0.95
#: The test tells a rate of half the threshold from one and a half times it, and errs this often either way.
_INDIFFERENCE, _ERRORS = 0.5, 0.05
_EDITED_WEIGHTS_KEPT = 20_000_000


class Screen:
    """`data` is normal data, as a declaration's `data` returns it. The model is copied, and left as it is.

    `rate` is the share of each layer's weights that a mutant changes; None takes 0.05. `calibration`, from
    an earlier Screen of the same model, saves trying the mutants on the data again. One Screen serves one
    thread.
    """

    def __init__(
        self,
        model: nn.Module,
        data: Any,
        mutants: int = 500,
        rate: float | None = None,
        seed: int = 0,
        classes: Sequence[str] | None = None,
        calibration: dict[str, Any] | None = None,
        on_progress: Callable[[], None] = lambda: None,
    ) -> None:
        if mutants < _FEWEST_KEPT or not (rate is None or 0 < rate <= 1):
            raise ValueError(f"mutants must be at least {_FEWEST_KEPT}, and rate above 0 and at most 1")
        self._subject = subject = Subject(copied(Subject(model).model))
        layers = [layer for layer in layers_of(subject.model) if layer.weight.ndim > 1]
        self._on_progress, rate = on_progress, rate or _RATE
        weights = sum(layer.weight.numel() for layer in layers)
        room = int(_EDITED_WEIGHTS_KEPT / (1 + weights * rate))
        self._edits = lru_cache(room)(partial(drawn, layers, seed))
        try:
            if not weights:
                raise DoesNotApply("the model has no weight matrix")
            normal = data if isinstance(data, Data) else Data.of(data, "data")
            self._like = normal.row(0)
            with subject.evaluating():
                subject.require_finite_weights()
                scores = subject.answers(normal, "data", on_progress)
                self._labels = Labels.of(subject.model, normal, scores, classes)
                self.calibration = calibration or self._calibrated(normal, scores, mutants, rate)
        except (DoesNotApply, ProjectFailed) as error:
            raise ValueError(str(error)) from error

    @property
    def threshold(self) -> float:
        """The label change rate that 95% of the normal inputs stay within."""
        return float(self.calibration["threshold"])

    def rates(self, inputs: Any) -> list[float]:
        """For each input, the share of all kept mutants that change its label."""
        return [each.label_change_rate for each in self._tested(inputs, math.inf)]

    def check(self, inputs: Any) -> list[Screened]:
        """A sequential probability ratio test: each input meets mutants only until its verdict is clear."""
        return self._tested(inputs, math.log((1 - _ERRORS) / _ERRORS))

    def _tested(self, given: Any, bound: float) -> list[Screened]:
        inputs, threshold = Inputs.of(given).typed_as(self._like), self.threshold
        if not len(inputs):
            return []
        low, high = threshold * (1 - _INDIFFERENCE), min(threshold * (1 + _INDIFFERENCE), (1 + threshold) / 2)
        changes, met = torch.zeros(2, len(inputs), dtype=torch.float64)
        rows = torch.arange(len(inputs))
        with self._subject.evaluating():
            try:
                scores = self._labels.widened(self._subject.answers(Data([inputs], []), "the request"))
            except (DoesNotApply, ProjectFailed) as error:
                raise ValueError(str(error)) from error
            if len(bad := scores.isnan().any(1).nonzero()):
                raise ValueError(f"the model gives NaN for input {int(bad[0])}")
            answers = scores.argmax(1)
            for draw in self.calibration["draws"]:
                with edited(self._edits(self.calibration["operator"], self.calibration["rate"], draw)):
                    mutated = self._labels.widened(self._subject.scores(inputs, rows))
                changes[rows] += ~(margins(mutated, answers[rows]) >= 0).cpu()
                met[rows] += 1
                evidence = changes * math.log(high / low) + (met - changes) * math.log((1 - high) / (1 - low))
                self._on_progress()
                if not len(rows := (evidence.abs() < bound).nonzero()[:, 0]):
                    break
        rates = changes / met
        is_suspicious = torch.where(evidence.abs() < bound, rates > threshold, evidence > 0)
        return [
            Screened(self._labels.names[answer], SUSPICIOUS if suspicious else NORMAL, rate, int(count))
            for answer, suspicious, rate, count in zip(
                *(each.tolist() for each in (answers, is_suspicious, rates, met))
            )
        ]

    def _calibrated(self, data: Data, scores: Tensor, wanted: int, rate: float) -> dict[str, Any]:
        scores, truth = self._labels.widened(scores), self._labels.outputs
        least = KEPT_ACCURACY * int((margins(scores, truth) > 0).sum())

        def relabelled(operator: str, draw: int) -> Tensor | None:
            with edited(self._edits(operator, rate, draw)):
                mutated = self._labels.widened(self._subject.answers(data, "data", self._on_progress))
            is_kept = (margins(mutated, truth) > 0).sum() >= least
            return (~(margins(mutated, scores.argmax(1)) >= 0)).nonzero()[:, 0].cpu() if is_kept else None

        operator = _strongest_bearable(relabelled)
        # Strong noise that normal inputs hardly feel is what tells other inputs from them.
        accurate = _accurate(partial(relabelled, operator), wanted)
        kept = heapq.nsmallest(wanted, accurate, key=lambda each: len(each[1]))
        # In the order of drawing, so that the first few are a fair sample for the sequential test.
        draws, changes = sorted(draw for draw, _ in kept), torch.zeros(len(scores))
        if len(draws) < _FEWEST_KEPT:
            raise DoesNotApply(f"only {len(draws)} mutants keep the model's accuracy at a rate of {rate:g}")
        for _, rows in kept:
            changes[rows] += 1
        usual = float(changes.quantile(_NORMAL_SHARE, interpolation="higher"))
        # At exactly 0 or 1 there would be no rates on one side to tell from the other.
        threshold = min(max(usual, 1), len(draws) - 1) / len(draws)
        return {"operator": operator, "rate": rate, "draws": draws, "threshold": threshold}


def _strongest_bearable(relabelled: Callable[[str, int], Tensor | None]) -> str:
    low, high = _WEAKEST, float(_STRONGEST)
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        kept = sum(relabelled(fuzzing_at(middle), draw) is not None for draw in range(_PILOTS))
        low, high = (middle, high) if kept >= _PILOTS_KEPT else (low, middle)
    return fuzzing_at(low)


def _accurate(relabelled: Callable[[int], Tensor | None], wanted: int) -> Iterator[tuple[int, Tensor]]:
    """Each accurate mutant's draw, and the rows that it relabels."""
    found = 0
    for draw in range(_MOST_DRAWS_PER_MUTANT * wanted):
        if found >= wanted and draw >= _FEWEST_DRAWS_PER_MUTANT * wanted:
            return
        if (rows := relabelled(draw)) is not None:
            found += 1
            yield draw, rows
