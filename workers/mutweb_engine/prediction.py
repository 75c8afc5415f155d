"""Learns from judged mutants how likely another is to survive. It orders work, and judges nothing."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mutweb_contract.findings import DETECTED, Finding, Status

JUDGED = DETECTED | {Status.SURVIVED}
MOST_EXAMPLES = 4000
#: Of survivors, and of detected mutants.
FEWEST_OF_EACH = 20


def enough(examples: Sequence[Finding]) -> bool:
    survivors = sum(example.status is Status.SURVIVED for example in examples)
    return min(survivors, len(examples) - survivors) >= FEWEST_OF_EACH


class Predictor:
    """A `Steering.predict`. It trains when first asked, and is never stored."""

    def __init__(self, examples: Sequence[Finding]) -> None:
        """`examples` are judged and have `features`. Past the limit, the first are kept."""
        self._examples = examples[:MOST_EXAMPLES]

    def __call__(self, mutants: Sequence[Finding]) -> list[float]:
        if not mutants:
            return []
        return [float(chance) for chance in self._model.predict([_row(mutant) for mutant in mutants])]

    @cached_property
    def _model(self) -> Any:
        # Importing these takes longer than most runs' mutants do.
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.pipeline import make_pipeline

        forest = ExtraTreesRegressor(100, min_samples_leaf=2, max_features="sqrt", random_state=0)
        survived = [example.status is Status.SURVIVED for example in self._examples]
        model = make_pipeline(DictVectorizer(sparse=False), forest)
        return model.fit([_row(example) for example in self._examples], survived)


def _row(mutant: Finding) -> dict[str, float | str]:
    # The trees cut at random, so a count's long tail would take all the cuts.
    features = {
        name: math.log1p(value) if isinstance(value, int | float) and value > 0 else value
        for name, value in mutant.features.items()
    }
    return features | {
        "operator": mutant.operator,
        "context": mutant.context or "",
        "path": mutant.path or "",
    }
