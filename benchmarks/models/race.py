"""One side of the speed comparison, in a process of its own so that its peak memory is its own.

It needs only torch and the runner, so that it also runs in the environment that has timm.
"""

import copy
import json
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from mutweb_contract.model_messages import KEPT_ACCURACY, ModelPlan
from mutweb_runner.models import loading, measuring
from mutweb_runner.models.data import Data
from mutweb_runner.models.mutants import Mutant
from mutweb_runner.models.subject import Subject

#: For each mutant, the classes that kill it; None if it is discarded.
Verdicts = list[list[int] | None]


def fast(subject: Subject, data: Data, plan: ModelPlan) -> Verdicts:
    found = measuring.measure(subject, data, plan)
    return [
        None if each.correct < KEPT_ACCURACY * found.correct else each.classes_lost for each in found.mutants
    ]


def plain(subject: Subject, data: Data, plan: ModelPlan, batch: int) -> Verdicts:
    """Copy, mutate, evaluate in batches."""
    inputs, targets = data.blocks[0].columns[0], torch.tensor(data.targets)

    def answers(model: nn.Module) -> Tensor:
        return torch.cat(
            [model(part.to(subject.device)).argmax(1).cpu() for part in torch.split(inputs, batch)]
        )

    verdicts: Verdicts = []
    with subject.evaluating():
        right = answers(subject.model) == targets
        for mutant in measuring.planned(subject, data, plan):
            model, own = _copied(subject.model, mutant)
            with own.applied():
                still_right = answers(model) == targets
            is_kept = still_right.sum() >= KEPT_ACCURACY * int(right.sum())
            verdicts.append(sorted(set(targets[right & ~still_right].tolist())) if is_kept else None)
    return verdicts


def _copied(model: nn.Module, mutant: Mutant) -> tuple[nn.Module, Mutant]:
    twin, layer, edits = copy.deepcopy((model, mutant.layer, mutant.edits))
    return twin, replace(mutant, layer=layer, edits=edits)


def main() -> None:
    plan, batch = ModelPlan(**json.loads(sys.argv[1])), int(sys.argv[2])
    subject, data = loading.load(plan, lambda: None)
    started = time.perf_counter()
    verdicts = plain(subject, data, plan, batch) if batch else fast(subject, data, plan)
    seconds = time.perf_counter() - started
    # Not getrusage, whose peak includes that of the parent before the exec.
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    megabytes = int(kilobytes) / 1024
    print(json.dumps({"seconds": seconds, "megabytes": megabytes, "verdicts": verdicts}))


if __name__ == "__main__":
    main()
