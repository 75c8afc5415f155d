"""Repeats the experiment of Patrick and Jia's KD-ART. See docs/suggestions.md."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.stats import pearsonr

from benchmarks.kd_art.experiment import DOMAINS, TESTS, TRIALS, Subject
from mutweb_engine.suggestions.strategies import EARLIEST_SWITCH, STRATEGIES, Strategy, Switching

PICTURE = Path(__file__).parents[2] / "docs/images/kd-art.png"
SWITCH_POINTS = (0, 5, 10, 25, 50, 100, 200, 350)


@dataclass
class Result:
    mutants: int
    #: By strategy: a row for each trial, and a column for each test.
    curves: dict[str, NDArray[np.float64]]
    seconds: dict[str, float]

    def best_switch(self, kind: str) -> int:
        return max(SWITCH_POINTS, key=lambda point: self.curves[f"{kind} at {point}"].mean())


def measure(name: str, strategies: Mapping[str, Callable[[], Strategy]]) -> Result:
    subject, curves, seconds = Subject(name), defaultdict(list), defaultdict[str, float](float)
    for trial in map(subject.trial, range(TRIALS)):
        for label, make in strategies.items():
            curve, spent = trial.run(make())
            curves[label].append(curve)
            seconds[label] += spent / TRIALS
    return Result(
        len(subject.mutants), {label: np.array(each) for label, each in curves.items()}, dict(seconds)
    )


def sweep(name: str) -> Result:
    plain = {label: partial(make, 0) for label, make in STRATEGIES.items() if label != "switch"}
    kinds = {"intensify": True, "diversify": False}
    swept = {f"{kind} at {at}": partial(Switching, at, kinds[kind]) for kind in kinds for at in SWITCH_POINTS}
    return measure(name, plain | swept)


def fitted(results: list[Result]) -> NDArray[np.float64]:
    return np.polyfit(
        [each.mutants for each in results], [each.best_switch("intensify") for each in results], 1
    )


def main() -> None:
    with ProcessPoolExecutor() as pool:
        results = dict(zip(DOMAINS, pool.map(sweep, DOMAINS), strict=True))
        # Each subject's switch point is predicted from the other seven.
        lines = [
            fitted([other for other in results.values() if other is not each]) for each in results.values()
        ]
        points = [
            float(np.polyval(line, each.mutants)) for line, each in zip(lines, results.values(), strict=True)
        ]
        switched = pool.map(
            measure,
            DOMAINS,
            [{"switch": partial(Switching, max(point, EARLIEST_SWITCH))} for point in points],
        )
        for result, more in zip(results.values(), switched, strict=True):
            result.curves |= more.curves
    report(results)
    draw(results)


def report(results: Mapping[str, Result]) -> None:
    print(f"| Subject | Mutants | {' | '.join(STRATEGIES)} | Best switch | ART, ms | KD-ART, ms |")
    for name, each in results.items():
        shares = " | ".join(f"{100 * each.curves[label].mean():.1f}" for label in STRATEGIES)
        times = " | ".join(f"{1000 * each.seconds[label]:.0f}" for label in ("art", "intensify"))
        print(f"| {name} | {each.mutants} | {shares} | {each.best_switch('intensify')} | {times} |")
    by_trial = {
        label: np.mean([each.curves[label].mean(axis=1) for each in results.values()], 0)
        for label in STRATEGIES
    }
    for label, means in by_trial.items():
        lead = 100 * (means - by_trial["art"])
        margin = 2.093 * lead.std(ddof=1) / TRIALS**0.5
        print(f"{label}: {100 * means.mean():.2f}%, {lead.mean():+.2f} ± {margin:.2f} points against ART")
    for kind in ("intensify", "diversify"):
        r, p = pearsonr(
            *zip(*((each.mutants, each.best_switch(kind)) for each in results.values()), strict=True)
        )
        print(f"Best switch to {kind} against mutants: r = {r:.2f}, p = {p:.2f}")
    print("Fitted: switch after {1:.0f} {0:+.2f} a mutant".format(*fitted(list(results.values()))))


def draw(results: Mapping[str, Result]) -> None:
    figure = Figure(figsize=(10, 8), layout="constrained")
    *panels, last = figure.subplots(3, 3).flat
    for axes, (name, each) in zip(panels, results.items(), strict=True):
        for label in STRATEGIES:
            axes.semilogx(range(1, TESTS + 1), 100 * each.curves[label].mean(axis=0), label=label)
        axes.set(title=name, xlabel="Tests", ylabel="Mutants killed, %")
    panels[0].legend()
    for kind, marker in (("intensify", "o"), ("diversify", "x")):
        pairs = [(each.mutants, each.best_switch(kind)) for each in results.values()]
        last.plot(*zip(*pairs, strict=True), marker, label=kind)
    last.set(title="Best switch point", xlabel="Mutants", ylabel="Tests by ART")
    last.legend()
    figure.savefig(PICTURE, dpi=80)


if __name__ == "__main__":
    main()
