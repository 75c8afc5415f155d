"""The order in which mutants are run, in batches of neighbours: those tend to fall to the same test."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from mutweb_engine.mutants import Mutant
from mutweb_engine.request import RunRequest
from mutweb_engine.selection import promise

BATCH_SIZE = 24
_DOUBTED = 0.1

Batch = Sequence[Mutant]


def quickest(mutants: Sequence[Mutant], is_slow: Callable[[Mutant], bool]) -> list[Batch]:
    """The long ones first, so that no job is left alone with one at the end."""
    return sorted(_batches(mutants), key=lambda batch: (-sum(map(is_slow, batch)), -len(batch)))


def sampled(mutants: Sequence[Mutant], seed: int) -> list[Batch]:
    """What a budget reaches of a whole project gives its score, so chance alone must choose it."""
    shuffled = random.Random(seed).sample(mutants, len(mutants))
    return [shuffled[start : start + BATCH_SIZE] for start in range(0, len(shuffled), BATCH_SIZE)]


def most_promising(
    mutants: Sequence[Mutant], request: RunRequest, chances: Mapping[Mutant, float]
) -> list[Batch]:
    """Those commented on before, then the best of each line, and then the rest."""

    def worth(mutant: Mutant) -> float:
        doubted = mutant.pattern or {mutant.id, mutant.gap} & request.steering.rejected
        usefulness = promise(mutant.operator, request.weights, mutant.context) * (_DOUBTED if doubted else 1)
        return 0 if mutant.suppressed else usefulness * mutant.appeal * chances.get(mutant, 1)

    rounds: list[list[Mutant]] = [[], [], []]
    lines = set()
    for mutant in sorted(mutants, key=worth, reverse=True):
        line = mutant.path, mutant.lines[0]
        rounds[0 if mutant.id in request.steering.shown_before else 2 if line in lines else 1].append(mutant)
        lines.add(line)
    return [batch for one in rounds for batch in sorted(_batches(one), key=lambda batch: -worth(batch[0]))]


def _batches(mutants: Iterable[Mutant]) -> list[Batch]:
    by_scope: dict[tuple[str, str], list[Mutant]] = defaultdict(list)
    for mutant in mutants:
        by_scope[mutant.path, mutant.scope].append(mutant)
    return [
        same[at : at + BATCH_SIZE] for same in by_scope.values() for at in range(0, len(same), BATCH_SIZE)
    ]
