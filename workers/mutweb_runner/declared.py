"""Calls the functions with which a project declares its model and data."""

from __future__ import annotations

import importlib
import random
import sys
from collections.abc import Callable
from functools import reduce
from typing import Any

from mutweb_contract.messages import MAX_TEXT_CHARACTERS
from mutweb_contract.model_messages import ModelAnswer, ModelPlan
from mutweb_runner.channel import Channel

_BATCH_SIZE = 512


class DoesNotApply(Exception):
    """The check cannot be made on this model or data; the message says why."""


class ProjectFailed(Exception):
    pass


def answer(engine: Channel, measure: Callable[[ModelPlan, Callable[[], None]], ModelAnswer]) -> None:
    try:
        result = measure(ModelPlan(**engine.receive()), lambda: engine.send(ModelAnswer()))
    except DoesNotApply as reason:
        result = ModelAnswer(skipped=str(reason))
    except (Exception, SystemExit) as error:
        said = str(error) if isinstance(error, ProjectFailed) else f"{type(error).__name__}: {error}"
        result = ModelAnswer(error=said[:MAX_TEXT_CHARACTERS])
    engine.send(result)


def call(name: str | None, seed: int, *arguments: Any) -> Any:
    assert name
    module, _, attribute = name.partition(":")
    try:
        function: Any = reduce(getattr, attribute.split("."), importlib.import_module(module))
        _seed_everything(seed)
        return function(*arguments)
    except (Exception, SystemExit) as error:
        raise ProjectFailed(f"{name} raised {type(error).__name__}: {error}") from error


def read_data(name: str | None, seed: int) -> tuple[Any, Any]:
    """Inputs and targets, from a pair, a Dataset or a DataLoader."""
    data = call(name, seed)
    if torch := sys.modules.get("torch"):
        if isinstance(data, torch.utils.data.Dataset):
            data = torch.utils.data.DataLoader(data, batch_size=_BATCH_SIZE)
        if isinstance(data, torch.utils.data.DataLoader):
            if isinstance(data.sampler, torch.utils.data.RandomSampler):
                # Rows are reported by their place in the data set.
                data = torch.utils.data.DataLoader(data.dataset, data.batch_size, collate_fn=data.collate_fn)
            data = [_joined(torch, parts) for parts in zip(*data)]
    if not isinstance(data, (tuple, list)) or len(data) != 2:
        raise ProjectFailed(f"{name} must return (inputs, targets), or a Dataset or DataLoader of such pairs")
    inputs, targets = data
    if len(inputs) != len(targets):
        raise ProjectFailed(f"{name} returned {len(inputs)} inputs but {len(targets)} targets")
    if not len(targets):
        raise DoesNotApply(f"{name} returned no rows")
    return inputs, targets


def as_labels(targets: Any) -> list[Any]:
    labels = targets.tolist() if hasattr(targets, "tolist") else list(targets)
    labels = [label.tolist() if hasattr(label, "tolist") else label for label in labels]
    labels = [label[0] if isinstance(label, list) and len(label) == 1 else label for label in labels]
    if any(isinstance(label, list) or label is None or label != label for label in labels):
        raise DoesNotApply("the targets are not one class label a row")
    return labels


def is_module(model: Any) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def outputs(module: Any, inputs: Any) -> Any:
    """A module's score for each class, in eval mode, on the module's device."""
    import torch

    parameter = next(module.parameters(), torch.empty(0))
    if not torch.is_tensor(inputs) and hasattr(inputs, "__array__"):
        # Copied, since torch refuses a reversed view.
        inputs = inputs.__array__().copy()
    inputs = torch.as_tensor(inputs)
    inputs = inputs.to(parameter.device, parameter.dtype if inputs.is_floating_point() else None)
    with torch.no_grad():
        # Cloned, since a model may work in place.
        scores = torch.cat([module.eval()(batch.clone()) for batch in inputs.split(_BATCH_SIZE)]).cpu()
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise DoesNotApply("the model does not give one output for each class")
    return scores


def _joined(torch: Any, parts: tuple[Any, ...]) -> Any:
    return torch.cat(parts) if torch.is_tensor(parts[0]) else [value for part in parts for value in part]


def _seed_everything(seed: int) -> None:
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
