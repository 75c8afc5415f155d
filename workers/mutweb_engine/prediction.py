"""Learns from judged mutants how likely another is to survive. It orders work, and judges nothing."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mutweb_contract.findings import DETECTED, Finding, Status

JUDGED = DETECTED | {Status.SURVIVED}
MOST_EXAMPLES = 4000
#: Of survivors, and of detected mutants.
FEWEST_OF_EACH = 20
#: Of a mutant's code, before and after.
MOST_CHARACTERS = 300
_TOKEN = re.compile(r"\w+|[^\w\s]+")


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
        by_features = self._forest.predict([_row(mutant) for mutant in mutants])
        by_words = self._reader.predict_proba(mutants)[:, 1] if self._reader else by_features
        return [float(chance) for chance in (by_features + by_words) / 2]

    @cached_property
    def _survived(self) -> list[bool]:
        return [example.status is Status.SURVIVED for example in self._examples]

    @cached_property
    def _reader(self) -> Any:
        """New code reuses the project's names, and tests that missed one before tend to miss it again."""
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        if len(set(self._survived)) < 2 or not any(map(_words, self._examples)):
            return None
        model = make_pipeline(TfidfVectorizer(analyzer=_words), LogisticRegression(C=3, max_iter=500))
        return model.fit(self._examples, self._survived)

    @cached_property
    def _forest(self) -> Any:
        # Importing these takes longer than most runs' mutants do.
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.pipeline import make_pipeline

        forest = ExtraTreesRegressor(100, min_samples_leaf=2, max_features="sqrt", random_state=0)
        model = make_pipeline(DictVectorizer(sparse=False), forest)
        return model.fit([_row(example) for example in self._examples], self._survived)


def _words(mutant: Finding) -> list[str]:
    """The names on its lines, alone and with its operator, and what it takes out and puts in."""
    before, after = (
        _TOKEN.findall((code or "")[:MOST_CHARACTERS]) for code in (mutant.original, mutant.mutated)
    )
    return [
        *(token for token in before if token[0].isalnum() or token[0] == "_"),
        *(f"{mutant.operator}:{token}" for token in before),
        *(f"-{token}" for token in before if token not in after),
        *(f"+{token}" for token in after if token not in before),
    ]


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
