"""One search in one scenario, and the fresh runs that test what it found."""

from __future__ import annotations

import contextlib
import time
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import torch

from mutweb_contract.loop_messages import UNPERTURBED, Attempt, LoopPlan, Tested
from mutweb_contract.model_messages import ModelPlan
from mutweb_runner import declared
from mutweb_runner.loop import drawing
from mutweb_runner.loop.methods import Search
from mutweb_runner.loop.simulator import Simulator
from mutweb_runner.loop.surfaces import Offset
from mutweb_runner.loop.system import NotANumber, System
from mutweb_runner.models import loading, measuring
from mutweb_runner.models.data import Data, Inputs
from mutweb_runner.models.mutants import Mutant

_PATHS_DRAWN, _OFFSETS_LISTED = 10, 32


class Attempts:
    def __init__(self, model: ModelPlan, plan: LoopPlan, still_working: Callable[[], None]) -> None:
        self._model, self._plan, self._still_working = model, plan, still_working
        self._subject = loading.subject_from(model)
        self._subject.model.eval()
        self._is_placed = False
        # cuDNN's recurrent layers have no gradient in eval mode.
        if any(isinstance(each, torch.nn.RNNBase) for each in self._subject.model.modules()):
            torch.backends.cudnn.enabled = False

    def make(self, attempt: Attempt) -> Tested:
        if not self._is_placed:
            self._subject = loading.where_it_runs(self._subject, lambda: self._observed(attempt))
            self._is_placed = True
        # The search draws from `seed` itself, so none of these runs repeats its drive.
        seeds = [zlib.crc32(b"%d %d" % (attempt.seed, run)) for run in range(attempt.runs or self._plan.runs)]
        if attempt.mutant:
            return self._of_mutant(self._mutants[tuple(attempt.mutant)], attempt, seeds)
        tested, perturbation, shown = Tested([]), None, {}
        with self._system(attempt.scenario) as system:
            if attempt.method != UNPERTURBED:
                search, started = Search(system, attempt.seed), time.process_time()
                perturbation = search.run(attempt.method)
                tested.passes, tested.seconds = search.passes, time.process_time() - started
                tested.collection = drawing.thinned(search.collection.path)
                values = system.surface.values(perturbation)
                if isinstance(system.surface, Offset):
                    tested.offset = values.reshape(-1).tolist() if values.numel() <= _OFFSETS_LISTED else []
                    values = torch.lerp(system.surface.low, system.surface.high, perturbation)
                shown["The perturbation"] = values
            drives = [system.test(perturbation, seed) for seed in seeds]
            tested.outline = drawing.outline_of(system.simulator)
        tested.failed, tested.is_map = [each.has_failed for each in drives], drives[0].is_map
        tested.paths = [drawing.thinned(each.path) for each in drives[:_PATHS_DRAWN]]
        frames = max(drives, key=lambda each: each.has_failed).frames
        shown.update({f"Step {step}": frame for step, frame in frames.items()})
        tested.pictures = drawing.pictures(system.surface, shown)
        if self._plan.transfer and perturbation is not None:
            with self._system({**attempt.scenario, **self._plan.transfer}) as elsewhere:
                tested.failed_elsewhere = [elsewhere.test(perturbation, seed).has_failed for seed in seeds]
        return tested

    def _observed(self, attempt: Attempt) -> Inputs:
        with self._system(attempt.scenario) as system:
            return Inputs({0: system.simulator.reset(attempt.seed).observation[None].float()})

    def _of_mutant(self, mutant: Mutant, attempt: Attempt, seeds: list[int]) -> Tested:
        with self._system(attempt.scenario) as system, torch.no_grad(), mutant.applied():
            try:
                return Tested([system.test(None, seed).has_failed for seed in seeds])
            except NotANumber:
                return Tested([True] * len(seeds))

    @cached_property
    def _mutants(self) -> dict[tuple[Any, ...], Mutant]:
        data = Data.of(declared.data_of(self._model, self._model.data), str(self._model.data))
        with self._subject.evaluating():
            survey = measuring.surveyed(self._subject, data, str(self._model.data), self._still_working)
            mutants = measuring.planned(self._subject, data, self._model, survey)
        return {(each.operator, each.layer.name, each.index): each for each in mutants}

    @contextlib.contextmanager
    def _system(self, scenario: dict[str, Any]) -> Iterator[System]:
        simulator = Simulator(self._plan.simulator, scenario, self._still_working)
        try:
            yield System(self._subject, self._plan, simulator, self._still_working)
        finally:
            # What it found, or the first error, matters more than one on closing.
            with contextlib.suppress(declared.ProjectFailed):
                simulator.close()
