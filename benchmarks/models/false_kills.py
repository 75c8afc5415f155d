"""How often an unchanged training program is killed.

mutweb gives a mutant the original's seeds, so an unchanged program is simply equivalent. This is the
hard case: the two sides have different seeds, as if the mutant had only changed the order of random draws.
"""

import random
from collections import Counter

import torch

from benchmarks.models import declared, sources
from mutweb_engine.training import significance

_TRAININGS, _TRIALS, _MOST = 120, 5000, 20


def main() -> None:
    (pictures, labels), (inputs, targets) = (
        torch.load(sources.cached(f"mnist-{part}.pt")) for part in ("t10k", "train")
    )
    models = (declared.train_lenet(inputs, targets, seed) for seed in range(_TRAININGS))
    accuracies = [float(torch.eq(model(pictures).argmax(1), labels).float().mean()) for model in models]
    draw, verdicts = random.Random(0), Counter[bool]()
    for _ in range(_TRIALS):
        both = draw.sample(accuracies, 2 * _MOST)
        found = (
            significance.compare(both[:n], both[_MOST:][:n], _MOST).killed for n in significance.looks(_MOST)
        )
        verdicts[next(killed for killed in found if killed is not None)] += 1
    print(
        f"Killed in {verdicts[True] / _TRIALS:.1%} of {_TRIALS:,} trials, drawn from {_TRAININGS} trainings"
    )
