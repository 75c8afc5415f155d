"""From a model and its test data to what each of its mutants does."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor, nn

from mutweb_contract.model_messages import Fuzzed, Fuzzing, ModelPlan
from mutweb_runner.declared import DoesNotApply, ProjectFailed
from mutweb_runner.models.data import Data
from mutweb_runner.models.evaluation import Evaluation, Oracle
from mutweb_runner.models.examples import example
from mutweb_runner.models.labels import Labels
from mutweb_runner.models.layers import Layer, layers_of
from mutweb_runner.models.mutants import Mutant, edited
from mutweb_runner.models.operators import fuzzed, generator_for, mutants_of
from mutweb_runner.models.oracles import Classification, Regression, Tally
from mutweb_runner.models.subject import Subject
from mutweb_runner.models.survey import Survey

_ROWS_REPORTED, _ROWS_PROBED = 20, 64
_CLASSES_WITH_EXAMPLES, _EXAMPLES_EACH = 5, 3


def measure(
    subject: Subject, data: Data, plan: ModelPlan, still_working: Callable[[], None] = lambda: None
) -> Fuzzing:
    with subject.evaluating():
        survey = surveyed(subject, data, str(plan.data), still_working)
        scores = survey.scores
        oracle: Oracle
        if subject.classifies:
            oracle = Classification(scores, Labels.of(subject.model, data, scores, plan.classes))
            if not oracle.correct:
                raise DoesNotApply("the model gets no test input right")
        else:
            oracle = Regression(scores, data, str(plan.data))
        evaluation = Evaluation(subject, data, oracle, planned(subject, data, plan, survey), still_working)
        evaluation.run(plan.seconds)
    mutants = [_described(*each, oracle, evaluation.untried[each[0]]) for each in evaluation.tallies.items()]
    result = Fuzzing(
        len(scores), len(scores), 1, mutants, digest=subject.digest(), device=subject.device.type
    )
    result.architecture = type(subject.model).__name__
    result.parameters = sum(each.numel() for each in subject.model.parameters())
    if isinstance(oracle, Regression):
        result.squared_error = oracle.total / len(scores)
    else:
        _add_classes(result, oracle, evaluation, data)
    return result


def surveyed(subject: Subject, data: Data, source: str, still_working: Callable[[], None]) -> Survey:
    if any(map(nn.parameter.is_lazy, subject.model.parameters())):
        subject.answers(Data([data.row(0)], []), source)
    survey = Survey(layers_of(subject.model), lambda: subject.answers(data, source, still_working))
    # A log-probability may be minus infinity.
    if len(bad := (survey.scores.isnan() | survey.scores.isposinf()).any(1).nonzero()):
        raise ProjectFailed(
            f"{subject.name} gives NaN or infinity for {len(bad):,} inputs of {source}, "
            f"first at row {int(bad[0])}"
        )
    subject.require_repeatable(data, survey.scores)
    return survey


def planned(subject: Subject, data: Data, plan: ModelPlan, survey: Survey | None = None) -> list[Mutant]:
    survey = survey or surveyed(subject, data, str(plan.data), lambda: None)
    layers = [each for each in layers_of(subject.model) if not _is_idle(each, subject, data)]
    if not (mutants := mutants_of(layers, survey, plan.seed, plan.count, plan.operators)):
        raise DoesNotApply("the model has no weight matrix" if not layers else "no operator fits the model")
    return mutants


def _is_idle(layer: Layer, subject: Subject, data: Data) -> bool:
    """A recurrent matrix that only meets a zero state, as in a direction that is read at its first step."""
    if not isinstance(layer.module, nn.RNNBase):
        return False
    longest = max(
        data.blocks,
        key=lambda block: sum(each[0].numel() for each in block.columns.values() if torch.is_tensor(each)),
    )
    rows = torch.linspace(0, len(longest) - 1, min(len(longest), _ROWS_PROBED)).long()
    before = subject.scores(longest, rows)
    with edited(fuzzed(layer, layer.weight.numel(), generator_for(layer.name))):
        return torch.equal(subject.scores(longest, rows), before)


def _described(mutant: Mutant, tally: Tally, oracle: Oracle, untried: Tensor) -> Fuzzed:
    changed = len(mutant.edits[0].places) if mutant.edits else 0
    rows = sorted(tally.lost)[:_ROWS_REPORTED]
    result = Fuzzed(mutant.layer.name, mutant.index, changed, mutant.layer.weight.numel(), 0, rows, [])
    result.operator, result.change, result.shift = mutant.operator, mutant.change, tally.shift
    result.tried, result.out_of_time, result.error = (
        tally.tried,
        tally.out_of_time,
        tally.error and tally.error[:200],
    )
    if isinstance(oracle, Regression):
        error = oracle.least_total(tally, untried) / (tally.tried + len(untried))
        result.squared_error = error if math.isfinite(error) else sys.float_info.max
        result.classes_lost = [0] if rows else []
    else:
        result.correct = oracle.most_correct(tally, untried)
        result.classes_lost = sorted(set(oracle.labels.outputs[tally.lost].tolist()))
    return result


def _add_classes(result: Fuzzing, oracle: Classification, evaluation: Evaluation, data: Data) -> None:
    outputs, count = oracle.labels.outputs, len(oracle.labels.names)
    result.correct, result.classes = oracle.correct, count
    result.labels = [name[:100] for name in oracle.labels.names]
    result.class_inputs = outputs.bincount(minlength=count).tolist()
    result.class_correct = outputs[oracle.right].bincount(minlength=count).tolist()
    kills: Counter[int] = Counter()
    result.label_changes = [0] * result.inputs
    for described, tally in zip(result.mutants, evaluation.tallies.values()):
        if tally.tried == result.inputs and not (tally.error or oracle.is_discarded(tally, torch.arange(0))):
            kills.update(described.classes_lost)
            for row in tally.relabelled:
                result.label_changes[row] += 1
    present = [output for output in range(count) if result.class_inputs[output]]
    for output in sorted(present, key=kills.__getitem__)[:_CLASSES_WITH_EXAMPLES]:
        # Those nearest to a boundary show best what more would look like.
        rows = (outputs == output).nonzero()[:, 0]
        nearest = rows[oracle.margins[rows].abs().argsort(stable=True)[:_EXAMPLES_EACH]]
        result.examples += [example(row, output, data.row(row)) for row in nearest.tolist()]
