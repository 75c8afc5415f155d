"""Measures the prediction of survival on real releases: python -m benchmarks.prediction"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from benchmarks.figures import chart
from benchmarks.releases import FURTHER_PACKAGES, PACKAGES, Package
from mutweb_contract.findings import Finding, Status
from mutweb_engine.effects import Effects, chance
from mutweb_engine.prediction import JUDGED, MOST_EXAMPLES, Predictor

_RESAMPLES = 1000
_LINES_A_BLOCK = 20
#: Survivors, and detected mutants, that a package needs for an AUC.
_FEWEST_OF_EACH = 5

_Split = tuple[list[Finding], list[Finding]]


@dataclass(frozen=True)
class Result:
    package: Package
    trained_on: int
    tested: list[Finding]
    #: The classifier's chances.
    learned: list[float]
    effects: list[Effects]
    #: What the operator alone predicts: its share of survivors in the same training data.
    baseline: list[float]

    @property
    def chances(self) -> list[float]:
        return list(map(chance, self.learned, self.effects))

    @property
    def chances_without_history(self) -> list[float]:
        return [chance(None, each) for each in self.effects]

    @property
    def can_be_scored(self) -> bool:
        return min(self.survived.count(True), self.survived.count(False)) >= _FEWEST_OF_EACH

    @property
    def survived(self) -> list[bool]:
        return [mutant.status is Status.SURVIVED for mutant in self.tested]


def judged(package: Package, version: str) -> list[Finding]:
    """In the order of their ids, as the service samples them."""
    found = [each for each in package.findings(version) if each.status in JUDGED and each.covered_by]
    return sorted(found, key=lambda each: each.id)


def apart(training: list[Finding], tested: list[Finding]) -> _Split:
    """An id changes when its file moves or its function is renamed, so equal text counts as the same too."""
    ids, texts = {each.id for each in training}, set(map(_text, training))
    return training, [each for each in tested if each.id not in ids and _text(each) not in texts]


def across_versions(package: Package, _: Sequence[Package]) -> _Split:
    return apart(judged(package, package.earlier), judged(package, package.later))


def across_projects(package: Package, packages: Sequence[Package]) -> _Split:
    others = [each for other in packages if other != package for each in judged(other, other.later)]
    return apart(sorted(others, key=lambda each: each.id), judged(package, package.later))


def evaluate(
    split: Callable[[Package, Sequence[Package]], _Split], packages: Sequence[Package]
) -> list[Result]:
    results = []
    for package in packages:
        training, tested = split(package, packages)
        outcomes = defaultdict(list)
        for each in training:
            outcomes[each.operator].append(each.status is Status.SURVIVED)
        overall = fmean(each.status is Status.SURVIVED for each in training)
        baseline = [fmean(outcomes[each.operator] or [overall]) for each in tested]
        trained_on = min(len(training), MOST_EXAMPLES)
        seen = package.effects(tested)
        effects = [seen.get(each.id, {}) for each in tested]
        results.append(Result(package, trained_on, tested, Predictor(training)(tested), effects, baseline))
    return results


def main() -> None:
    splits = {"Across versions": across_versions, "Across projects": across_projects}
    with chart("calibration", "Predicted chance of surviving", "Share that survived", size=(5, 4.6)) as axes:
        axes.plot([0, 1], [0, 1], ":", color="grey", label="Perfect")
        for name, split in splits.items():
            first, further = evaluate(split, PACKAGES), evaluate(split, FURTHER_PACKAGES)
            _print_table(name, first)
            _print_table(f"{name}, further packages", [each for each in further if each.can_be_scored])
            survived = [outcome for result in first + further for outcome in result.survived]
            chances = [each for result in first + further for each in result.chances]
            constant = brier_score_loss(survived, [fmean(survived)] * len(survived))
            print(
                f"Predicted {fmean(chances):.1%}, survived {fmean(survived):.1%}. "
                f"Brier score {brier_score_loss(survived, chances):.3f}; best constant {constant:.3f}.\n"
            )
            actual, predicted = calibration_curve(survived, chances, n_bins=10, strategy="quantile")
            axes.plot(predicted, actual, "o-", label=name)


def _print_table(name: str, results: Sequence[Result]) -> None:
    parts = "Classifier alone | Effects alone | Operator alone"
    print(f"| {name} | Trained on | Tested on | Survivors | AUC | 95% interval | {parts} |")
    print("|---" * 9 + "|")
    resampled = [_resampled_aucs(result) for result in results]
    groups = {
        f"{each.package.name} {each.package.later}{' (held out)' * each.package.held_out}": [index]
        for index, each in enumerate(results)
    }
    groups["**Mean, held out**"] = [index for index, each in enumerate(results) if each.package.held_out]
    groups[f"**Mean, all {len(results)}**"] = list(range(len(results)))
    for label, members in groups.items():
        group = [results[index] for index in members]
        low, high = np.percentile(np.mean([resampled[index] for index in members], axis=0), [2.5, 97.5])
        both, *alone = (
            f"{fmean(roc_auc_score(each.survived, getattr(each, scores)) for each in group):.3f}"
            for scores in ("chances", "learned", "chances_without_history", "baseline")
        )
        cells = [
            label,
            f"{group[0].trained_on:,}" if len(group) == 1 else "",
            f"{sum(len(each.tested) for each in group):,}",
            f"{sum(sum(each.survived) for each in group):,}",
            *(both, f"{low:.2f} to {high:.2f}", *alone),
        ]
        print(f"| {' | '.join(cells)} |")
    print()


def _resampled_aucs(result: Result) -> list[float]:
    """Neighbouring mutants share their fate, so blocks of lines are resampled, not single mutants."""
    places = [f"{each.path}:{(each.line or 0) // _LINES_A_BLOCK}" for each in result.tested]
    blocks, block_of = np.unique(places, return_inverse=True)
    survived, generator = np.array(result.survived), np.random.default_rng(0)
    if survived.all() or not survived.any():
        raise SystemExit(f"{result.package.name} has only one outcome, and so no AUC.")
    chances = result.chances
    aucs: list[float] = []
    while len(aucs) < _RESAMPLES:
        times = generator.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)))[block_of]
        if times[survived].any() and times[~survived].any():
            aucs.append(roc_auc_score(survived, chances, sample_weight=times))
    return aucs


def _text(mutant: Finding) -> str:
    return re.sub(r"""[\s'"]""", "", f"{mutant.original}->{mutant.mutated}")


if __name__ == "__main__":
    main()
