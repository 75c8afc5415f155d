"""Fits `mutweb_engine.effects.WEIGHTS`, on packages that measure nothing. See docs/learning.md."""

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.prediction import across_projects, across_versions, evaluate
from benchmarks.releases import FOR_WEIGHTS
from mutweb_engine.effects import signs

#: A package with more mutants counts as if it had this many.
_MOST_SAY = 200


def main() -> None:
    results = [*evaluate(across_versions, FOR_WEIGHTS), *evaluate(across_projects, FOR_WEIGHTS)]
    rows = [row for result in results for row in map(signs, result.learned, result.effects)]
    survived = [outcome for result in results for outcome in result.survived]
    say = [min(1, _MOST_SAY / len(result.tested)) for result in results for _ in result.tested]
    columns = DictVectorizer()
    model = LogisticRegression(C=0.3, fit_intercept=False, max_iter=500)
    model.fit(columns.fit_transform(rows), survived, sample_weight=say)
    for sign, weight in zip(columns.feature_names_, model.coef_[0], strict=True):
        print(f'"{sign}": {weight:.2f},')


if __name__ == "__main__":
    main()
