"""Trains one mutant until its verdict is clear, against trainings of the original that all mutants share."""

import math
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status
from mutweb_contract.model_messages import Retraining, Trained
from mutweb_engine.lab import Lab
from mutweb_engine.models import declared
from mutweb_engine.settings import ModelSettings
from mutweb_engine.training import significance
from mutweb_engine.training.trainer import Trainer

#: A mutant may train this many times as long as the original, and a little more.
_SLOWER, _SPARE_SECONDS = 10, 20
#: A survivor that is plainly different on the training data shows a gap. Another may be harmless.
_TOLD_BY_TRAINING_DATA, _UNTOLD = 1.5, 0.4
_ROUNDING = 1e-6


@dataclass(frozen=True)
class TrainingMutant:
    blank: Finding
    #: A program mutant's path and content. None means the data operator of the finding's name.
    file: tuple[str, bytes] | None = None


class Experiment:
    def __init__(self, lab: Lab, model: ModelSettings, trainer: Trainer) -> None:
        self._model, self._first_seed = model, lab.request.seed
        seconds = lab.project.settings.test_timeout
        self.traced = trainer.train(Retraining(self._first_seed, seconds, trace=True))
        self._request = Retraining(
            0, _SLOWER * self.traced.seconds + _SPARE_SECONDS, preload=self.traced.libraries
        )
        self._originals = [self.traced]
        self._lock = threading.Lock()

    def originals(self, count: int, trainer: Trainer) -> Sequence[Trained]:
        with self._lock:
            if len(self._originals) < count:
                self._originals.extend(map(trainer.train, self._asking(len(self._originals), count)))
            return self._originals[:count]

    def judge(self, mutant: TrainingMutant, trainer: Trainer) -> Finding:
        trained: list[Trained] = []
        operator = None if mutant.file else mutant.blank.operator
        for count in significance.looks(self._model.trainings):
            try:
                originals = self.originals(count, trainer)
            except declared.Unanswered as unanswered:
                return unanswered.finding(mutant.blank)
            try:
                for request in self._asking(len(trained), count):
                    trained.append(trainer.train(replace(request, data_operator=operator), mutant.file))
            except declared.Raised as raised:
                return replace(
                    mutant.blank, status=Status.DISCARDED, reason=f"It cannot be trained: {raised.said}."
                )
            except declared.Unanswered as unanswered:
                return unanswered.finding(mutant.blank)
            if all(map(self._is_the_same, originals, trained)):
                reason = f"With each of {count} seeds, it answers all training and test inputs as before."
                return replace(mutant.blank, status=Status.EQUIVALENT, reason=reason)
            before, after = ([self._scaled(each.quality) for each in side] for side in (originals, trained))
            if (comparison := significance.compare(before, after, self._model.trainings)).killed is not None:
                break
        return self._described(mutant.blank, originals, trained, comparison)

    def _asking(self, start: int, stop: int) -> list[Retraining]:
        return [replace(self._request, seed=self._first_seed + each) for each in range(start, stop)]

    def _is_the_same(self, old: Trained, new: Trained) -> bool:
        errors = ((old.quality, new.quality), (old.training_quality, new.training_quality))
        only_rounding = self._model.task == "regression" and all(
            math.isclose(*pair, rel_tol=_ROUNDING) for pair in errors
        )
        return only_rounding or old.digest == new.digest

    def _scaled(self, quality: float) -> float:
        """Errors are compared by their logarithms: one training that diverges would swamp the variance."""
        return quality if self._model.task == "classification" else math.log(quality or sys.float_info.min)

    def _described(
        self,
        blank: Finding,
        originals: Sequence[Trained],
        trained: Sequence[Trained],
        found: significance.Comparison,
    ) -> Finding:
        classifies = self._model.task == "classification"
        key, name = ("accuracy", "accuracy") if classifies else ("squared_error", "mean squared error")
        before, after = (
            (fmean if classifies else median)(each.quality for each in side) for side in (originals, trained)
        )
        old, new = (format(each, ".1%" if classifies else ".4g") for each in (before, after))
        reason = (
            f"Over {len(trained)} trainings, {name} on the test data is {new}, against {old} for the original"
        )
        reason += f" (p = {found.p_value:.2g}, d = {found.effect:.2f})."
        measures = {
            key: after,
            f"original_{key}": before,
            "p_value": found.p_value,
            "effect_size": found.effect,
        }
        measures["trainings"] = len(trained)
        if not found.killed:
            was, now = (
                [self._scaled(each.training_quality) for each in side] for side in (originals, trained)
            )
            is_told = significance.compare(was, now, len(trained)).killed
            measures["appeal"] = _TOLD_BY_TRAINING_DATA if is_told else _UNTOLD
            reason += " The test data cannot tell them apart" + (
                ", though the training data can." if is_told else "."
            )
        scale, unit = (100, "%") if classifies else (1, "")
        blocks = [
            evidence.measure(f"{name.capitalize()} of the {who}", scale * value, unit)
            for who, value in (("original", before), ("mutant", after))
        ]
        status = Status.KILLED if found.killed else Status.SURVIVED
        return replace(
            blank, status=status, reason=reason, measures=measures, evidence=blank.evidence + blocks
        )
