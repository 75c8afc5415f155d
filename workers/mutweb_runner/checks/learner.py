"""A declared model as the checks meet it: its data, and ways to train it, load it and ask it."""

from __future__ import annotations

import copy
import math
import random
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import pstdev
from typing import Any

from mutweb_contract.check_messages import Shown
from mutweb_contract.model_messages import ModelPlan
from mutweb_runner import data_files, declared
from mutweb_runner.checks import tables
from mutweb_runner.checks.answers import Answers, Unclear, answers_of
from mutweb_runner.declared import DoesNotApply, ProjectFailed
from mutweb_runner.retraining import data_operators
from mutweb_runner.rows import Rows, listed

MOST_QUESTIONS = 1000
#: A regression's answer has changed when it moves by this share of the targets' standard deviation.
_MOVED = 0.1


class Learner:
    def __init__(self, plan: ModelPlan, still_working: Callable[[], None] = lambda: None) -> None:
        self.plan, self.still_working = plan, still_working
        self.classifies = plan.task == "classification"
        #: Further arguments for `train`, and a fault to put in its data.
        self.keywords: dict[str, Any] = {}
        self.data_operator: str | None = None
        self._started = time.monotonic()

    def is_late(self) -> bool:
        return self.plan.seconds is not None and time.monotonic() - self._started > self.plan.seconds

    def read(self, name: str | None) -> Rows:
        return Rows(*declared.pair_of(self.plan, name))

    @cached_property
    def training(self) -> Rows:
        if not self.plan.train:
            raise DoesNotApply("it needs `train` and `train_data`")
        return self.read(self.plan.train_data)

    @cached_property
    def tests(self) -> Rows:
        if not self.plan.data:
            raise DoesNotApply("it needs `data`")
        return self.read(self.plan.data)

    @cached_property
    def asked(self) -> list[int]:
        """The test rows that relations use."""
        rows = range(len(self.tests))
        return sorted(random.Random(self.plan.seed).sample(rows, min(len(rows), MOST_QUESTIONS)))

    @cached_property
    def questions(self) -> Rows:
        return self.tests.take(self.asked)

    @cached_property
    def column_names(self) -> list[str]:
        return data_files.read(self.plan, str(self.plan.data))[0] if declared.is_file(self.plan.data) else []

    @cached_property
    def model(self) -> Any:
        return self.made(self.plan.seed)

    def made(self, seed: int) -> Any:
        """Loaded if it can be, and otherwise trained."""
        if not self.plan.load:
            return self.trained(self.training, seed)
        model = declared.call(self.plan.load, seed)
        self.still_working()
        if hasattr(model, "predict") and not declared.is_module(model):
            return model
        declared.require_torch()
        from mutweb_runner.models import loading
        from mutweb_runner.models.data import Inputs

        loading.set_up(self.plan)
        subject = loading.subject_of(model, self.plan)
        return loading.where_it_runs(subject, lambda: Inputs.of(self.questions.inputs)).model

    def trained(self, rows: Rows, seed: int) -> Any:
        if self.is_late():
            raise OutOfTime
        inputs, targets = copy.deepcopy((rows.inputs, rows.targets))
        if self.data_operator:
            inputs, targets = data_operators.apply(self.data_operator, inputs, targets, seed)
        model = self._train(inputs, targets, seed)
        self.still_working()
        return model

    def _train(self, inputs: Any, targets: Any, seed: int) -> Any:
        return declared.call(self.plan.train, seed, inputs, targets, seed, **self.keywords)

    def ask(self, model: Any, asked: Rows, taught: Rows | None = None) -> Answers:
        """`taught` is what the model was trained on; None means the declared model."""
        classes = None
        if self.classifies:
            classes = taught.classes if taught else self._classes
        with declared.blaming(
            f"the model from {self.plan.train if taught else self.plan.load or self.plan.train}"
        ):
            found = answers_of(model, asked, classes, self.plan.classes)
        self.still_working()
        return found

    @cached_property
    def _classes(self) -> list[Any]:
        if not self.plan.load:
            return self.training.classes
        if not self.plan.train_data or not any(isinstance(each, str) for each in self.tests.classes):
            return self.tests.classes
        # Names are matched with outputs in sorted order, so a class that the tests lack matters.
        return sorted({*self.tests.classes, *self.read(self.plan.train_data).classes}, key=str)

    def is_same(self, before: Any, after: Any) -> bool:
        if self.classifies:
            return bool(before == after)
        return all(abs(a - b) <= self.leeway for a, b in zip(before, after))

    @cached_property
    def leeway(self) -> float:
        try:
            rows = [each if isinstance(each, list) else [each] for each in listed(self.tests.targets)]
            numbers = [float(each) for row in rows for each in row]
        except (TypeError, ValueError) as error:
            raise ProjectFailed(
                f"the targets of {self.plan.data} are not numbers, as regression needs"
            ) from error
        return _MOVED * (pstdev([each for each in numbers if math.isfinite(each)] or [0]) or 1e-3)

    def named(self, answer: Any) -> str:
        """In the user's own words."""
        if isinstance(answer, tuple):
            return ", ".join(f"{each:.5g}" for each in answer)
        names = self.plan.classes or []
        is_index = not isinstance(answer, (str, Unclear)) and answer in range(len(names))
        return names[int(answer)] if is_index and str(answer) not in names else str(tables.spelled(answer))

    def shown(self, title: str, rows: Rows, columns: dict[str, Sequence[Any]]) -> Shown:
        try:
            inputs = tables.table_of(rows, self.column_names)
        except (DoesNotApply, ProjectFailed):
            inputs = None
        return Shown(title, {name: list(map(str, cells)) for name, cells in columns.items()}, inputs)


class OutOfTime(Exception):
    pass
