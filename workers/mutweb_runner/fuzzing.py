"""Adds Gaussian noise to some of a layer's weights, and counts the answers that go wrong."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

from mutweb_contract.model_messages import Fuzzed, Fuzzing, ModelAnswer, ModelPlan
from mutweb_runner import declared
from mutweb_runner.channel import Channel
from mutweb_runner.declared import DoesNotApply

_SHARE_OF_WEIGHTS = 0.05
_ROWS_REPORTED = 20


def main(engine: Channel) -> None:
    declared.answer(engine, _measure)


def _measure(plan: ModelPlan, still_working: Callable[[], None]) -> ModelAnswer:
    if plan.load:
        model = declared.call(plan.load, plan.seed)
    else:
        model = declared.call(
            plan.train, plan.seed, *declared.read_data(plan.train_data, plan.seed), plan.seed
        )
    if not declared.is_module(model):
        raise DoesNotApply(f"the model is a {type(model).__name__}, not a torch.nn.Module")
    import torch

    inputs, targets = declared.read_data(plan.data, plan.seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    scores = declared.outputs(model.to(device), inputs)
    labels = declared.as_labels(targets)
    if not all(label in range(scores.shape[1]) for label in labels):
        raise DoesNotApply(f"the targets are not indices of the model's {scores.shape[1]} outputs")
    classes = torch.tensor(labels).long()
    right = _margins(scores, classes) > 0
    layers = [(name, weight) for name, weight in model.named_parameters() if weight.ndim > 1]
    if not layers:
        raise DoesNotApply("the model has no weight matrix")
    mutants = []
    for name, weight in layers:
        original = weight.detach().clone()
        for index in range(max(1, plan.count // len(layers))):
            # Drawn on the CPU from the mutant's own name, so that every device and run makes the same one.
            generator = torch.Generator().manual_seed(zlib.crc32(f"{plan.seed} {name} {index}".encode()))
            count = max(1, round(weight.numel() * _SHARE_OF_WEIGHTS))
            noise = torch.zeros(weight.numel())
            chosen = torch.randperm(weight.numel(), generator=generator)[:count]
            noise[chosen] = torch.randn(count, generator=generator) * (
                float(original.std(unbiased=False)) or 1
            )
            weight.data.copy_(original + noise.view_as(weight).to(original))
            margins = _margins(declared.outputs(model, inputs), classes)
            # A tie is no kill; an output that is not a number is one.
            lost = right & ~(margins >= 0)
            rows = lost.nonzero().flatten()[:_ROWS_REPORTED].tolist()
            correct = int((margins > 0).sum())
            mutants.append(
                Fuzzed(name, index, count, weight.numel(), correct, rows, sorted(set(classes[lost].tolist())))
            )
            still_working()
        weight.data.copy_(original)
    return ModelAnswer(fuzzing=Fuzzing(len(labels), int(right.sum()), scores.shape[1], mutants))


def _margins(scores: Any, classes: Any) -> Any:
    """How far the true class leads the best other one."""
    others = scores.scatter(1, classes[:, None], float("-inf"))
    return scores.gather(1, classes[:, None])[:, 0] - others.max(1).values
