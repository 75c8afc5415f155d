"""From a declaration to a model on its device, its data and the original's answers."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from mutweb_contract.model_messages import ModelPlan
from mutweb_runner import declared
from mutweb_runner.declared import DoesNotApply, ProjectFailed
from mutweb_runner.models.data import Data, Inputs
from mutweb_runner.models.subject import Subject, copied

_WRAPPERS = ("module.", "_orig_mod.")
_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")
_ROWS_TRIED = 8


def load(plan: ModelPlan, still_working: Callable[[], None]) -> tuple[Subject, Data]:
    subject = subject_from(plan)
    still_working()
    given = declared.data_of(plan, plan.data)
    with declared.blaming(plan.data):
        data = Data.of(given, str(plan.data))
    return where_it_runs(subject, lambda: data.blocks[0]), data


def subject_from(plan: ModelPlan) -> Subject:
    set_up(plan)
    if plan.load:
        return subject_of(declared.call(plan.load, plan.seed), plan)
    rows = declared.pair_of(plan, plan.train_data)
    return subject_of(declared.call(plan.train, plan.seed, *rows, plan.seed), plan)


def set_up(plan: ModelPlan) -> None:
    torch.set_num_threads(plan.threads)
    # TF32 rounds enough to make a GPU disagree with a CPU.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False


def subject_of(model: Any, plan: ModelPlan) -> Subject:
    """What `load` returned, with its weights and on its device."""
    name = f"the model from {plan.load or plan.train}"
    if isinstance(model, Mapping) and model and all(map(torch.is_tensor, model.values())):
        raise ProjectFailed(
            f"{plan.load} returned a state dict: return the Module, and name the file as `weights`"
        )
    if not isinstance(model, nn.Module):
        raise DoesNotApply(f"the model is a {type(model).__name__}, not a torch.nn.Module")
    model = Subject(model).model
    if plan.weights:
        _load_weights(model, plan.weights)
    if torch.cuda.is_available():
        try:
            model.cuda()
        except torch.cuda.OutOfMemoryError as error:
            raise ProjectFailed(f"{name} is too large for the GPU's memory") from error
    subject = Subject(model, plan.task == "classification", name)
    subject.require_finite_weights()
    return subject


def where_it_runs(subject: Subject, example: Callable[[], Inputs]) -> Subject:
    """A model that makes a tensor on the CPU, or goes through numpy, fails on a GPU and is moved back."""
    if subject.device.type != "cuda":
        return subject
    # If it runs on neither, the analysis will say why.
    with contextlib.suppress(Exception), torch.random.fork_rng([subject.device]):
        inputs = example()
        if _fails_on(subject.device, subject, inputs) and not _fails_on(torch.device("cpu"), subject, inputs):
            return Subject(subject.model.cpu(), subject.classifies, subject.name)
    return subject


def _fails_on(device: torch.device, subject: Subject, inputs: Inputs) -> bool:
    """A call may change a model, so a copy is tried. Lack of memory is left to smaller batches."""
    twin = Subject(copied(subject.model).to(device))
    try:
        with twin.evaluating():
            twin.placed(inputs.take(torch.arange(min(len(inputs), _ROWS_TRIED)))).given_to(twin.model)
    except Exception as error:
        return not declared.is_out_of_memory(error)
    return False


def read(function: str | None, seed: int) -> Data:
    given = declared.call(function, seed)
    with declared.blaming(function):
        return Data.of(given, str(function))


def _load_weights(model: nn.Module, path: str) -> None:
    with declared.blaming(f"loading `weights` from {path}"):
        state: Any
        if path.lower().endswith(".safetensors"):
            state = importlib.import_module("safetensors.torch").load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
        state = next((state[key] for key in _CHECKPOINT_KEYS if isinstance(state.get(key), Mapping)), state)
        for prefix in _WRAPPERS:
            if not any(name.startswith(prefix) for name in model.state_dict()):
                state = {name.removeprefix(prefix): value for name, value in state.items()}
        # safetensors stores tied weights under one of their names.
        own = model.state_dict(keep_vars=True)
        given = {id(own[name]): value for name, value in state.items() if name in own}
        model.load_state_dict(
            {**{name: given[id(own[name])] for name in own if id(own[name]) in given}, **state}
        )
