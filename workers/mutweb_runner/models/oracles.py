"""Compares a mutant's outputs with the original's, for a classifier or for regression."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from mutweb_contract.model_messages import KEPT_ACCURACY
from mutweb_runner.declared import ProjectFailed
from mutweb_runner.models.data import Data
from mutweb_runner.models.labels import Labels, margins

#: A shortcut rounds differently. Where a verdict hangs on less than this share of an output, it is not used.
_CLOSE = 2e-5
_ROWS_FOR_SHIFT = 64

#: Gives the mutant's scores the plain way, for some places in the batch.
Recheck = Callable[[Tensor], Tensor]


@dataclass
class Tally:
    """What one mutant did on the rows tried so far."""

    tried: int = 0
    #: Right answers won less those lost; for regression, the growth of the summed error.
    balance: float = 0
    shift: float = 0
    lost: list[int] = field(default_factory=list)
    relabelled: list[int] = field(default_factory=list)
    error: str | None = None
    out_of_time: bool = False

    def add(self, batch: Tally, rows: int) -> None:
        self.shift = self.shift if self.tried else batch.shift
        self.tried += rows
        self.balance += batch.balance
        self.lost += batch.lost
        self.relabelled += batch.relabelled
        self.error = batch.error


#: Adds a batch's scores to a tally. Without `Recheck` they are taken as they are.
Judge = Callable[[Tally, Tensor, "Recheck | None"], None]


class Classification:
    def __init__(self, scores: Tensor, labels: Labels) -> None:
        self.labels, self._scores = labels, labels.widened(scores)
        self.margins = margins(self._scores, labels.outputs)
        self.right = self.margins > 0
        self.correct = int(self.right.sum())
        self._spread = float(self._scores.std(unbiased=False)) or 1.0

    def urgency(self) -> Tensor:
        """Low for the rows whose answer a mutant is likeliest to change."""
        return self.margins.abs()

    def is_discarded(self, tally: Tally, untried: Tensor) -> bool:
        least = KEPT_ACCURACY * self.correct
        return self.correct + tally.balance < least and self.most_correct(tally, untried) < least

    def most_correct(self, tally: Tally, untried: Tensor) -> int:
        return self.correct + int(tally.balance) + int((~self.right[untried]).sum())

    def judge_of(self, rows: Tensor) -> Judge:
        original, truth, right = self._scores[rows], self.labels.outputs[rows], self.right[rows]
        answer = original.argmax(1, keepdim=True)
        was_clear = margins(original, answer[:, 0]) > 0
        hidden = torch.zeros_like(original).scatter_(1, answer, float("-inf"))
        close = _CLOSE * original.abs().amax(1)
        # A row whose answer still leads by this much is as it was. A tie never is.
        safe_lead = close.masked_fill(~was_clear, float("inf"))
        # No answer changes unless some output moves by half the smallest lead.
        harmless = float((margins(original, answer[:, 0]) - safe_lead).min()) / 2
        row_numbers = rows.to(original.device)

        def judge(tally: Tally, scores: Tensor, recheck: Recheck | None) -> None:
            scores = self.labels.widened(scores)
            if not tally.tried:
                tally.shift = _shift(scores, original, self._spread)
            if (scores - original).abs_().max() < harmless:
                return
            lead = scores.gather(1, answer)[:, 0] - (scores + hidden).amax(1)
            moved = (~(lead > safe_lead)).nonzero()[:, 0]
            if not len(moved):
                return
            now, lead = scores[moved], lead[moved]
            margin = margins(now, truth[moved])
            if recheck:
                tolerance = torch.maximum(close[moved], _CLOSE * now.abs().amax(1))
                if (unsure := ~(torch.minimum(margin.abs(), lead.abs()) > tolerance)).any():
                    now[unsure] = self.labels.widened(recheck(moved[unsure]))
                    margin, lead = margins(now, truth[moved]), margins(now, answer[moved, 0])
            was_right, numbers = right[moved], row_numbers[moved]
            tally.balance += int((margin > 0).sum() - was_right.sum())
            # A tie is no kill; an output that is not a number is one.
            tally.lost += numbers[was_right & ~(margin >= 0)].tolist()
            tally.relabelled += numbers[was_clear[moved] & ~(lead >= 0)].tolist()

        return judge


class Regression:
    def __init__(self, scores: Tensor, data: Data, source: str) -> None:
        self._scores = scores
        self._targets = targets_of(data, scores, source)
        self._errors = (scores - self._targets).square().mean(1)
        self.total = float(self._errors.double().sum())
        self._typical = (self.total / len(scores)) ** 0.5
        self._spread = float(scores.std(unbiased=False)) or 1.0

    def urgency(self) -> Tensor:
        return self._errors

    def is_discarded(self, tally: Tally, untried: Tensor) -> bool:
        return not self.least_total(tally, untried) <= self.total / KEPT_ACCURACY

    def least_total(self, tally: Tally, untried: Tensor) -> float:
        return self.total + tally.balance - float(self._errors[untried].double().sum())

    def judge_of(self, rows: Tensor) -> Judge:
        original, targets, errors = self._scores[rows], self._targets[rows], self._errors[rows]
        close = _CLOSE * torch.maximum(original.abs().amax(1), targets.abs().amax(1))
        limit = errors.sqrt() + self._typical + close

        def judge(tally: Tally, scores: Tensor, recheck: Recheck | None) -> None:
            now = (scores - targets).square().mean(1)
            if recheck and len(unsure := (~((now.sqrt() - limit).abs() > close)).nonzero()[:, 0]):
                now[unsure] = (recheck(unsure) - targets[unsure]).square().mean(1)
            if not tally.tried:
                tally.shift = _shift(scores, original, self._spread)
            tally.balance += float((now - errors).double().sum())
            tally.lost += rows[~(now.sqrt() <= limit).cpu()].tolist()

        return judge


def targets_of(data: Data, scores: Tensor, source: str) -> Tensor:
    try:
        targets = torch.stack(
            [torch.as_tensor(each, dtype=scores.dtype).reshape(-1) for each in data.targets]
        )
    except (TypeError, ValueError, RuntimeError) as error:
        raise ProjectFailed(f"the targets of {source} are not numbers, as regression needs") from error
    if targets.shape != scores.shape:
        raise ProjectFailed(
            f"{source} has {targets.shape[1]} target values a row, but the model gives {scores.shape[1]}"
        )
    if not targets.isfinite().all():
        raise ProjectFailed(f"{source} has targets that are NaN or infinite")
    return targets.to(scores.device)


def _shift(scores: Tensor, original: Tensor, spread: float) -> float:
    change = (scores[:_ROWS_FOR_SHIFT] - original[:_ROWS_FOR_SHIFT]).abs().mean() / spread
    return round(float(change.nan_to_num(0, 0)), 3)
