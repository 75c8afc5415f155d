"""Measures what votes teach the selection, in a simulation: python -m benchmarks.learning"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from benchmarks.figures import chart
from benchmarks.simulation import (
    CHANGES_A_DAY,
    DAYS,
    FIXED,
    MUTWEB,
    TASTES_CHANGE_ON,
    Day,
    Policy,
    share,
    simulate,
)

SEEDS = range(30)
POLICIES = [
    FIXED,
    MUTWEB,
    Policy("No exploration", exploration=0),
    Policy("No fading", half_life_days=math.inf),
]
_PERIODS = [(0, 30), (150, 180), (180, 210), (240, 270), (330, 360)]
_DAYS_A_POINT = 10


def main() -> None:
    results = {policy: [simulate(policy, seed) for seed in SEEDS] for policy in POLICIES}
    print(f"| Useful share | {' | '.join(f'Days {start + 1} to {end}' for start, end in _PERIODS)} |")
    print("|---" * (len(_PERIODS) + 1) + "|")
    for policy, years in results.items():
        cells = [_interval([share(year[start:end]) for year in years]) for start, end in _PERIODS]
        print(f"| {policy.name} | {' | '.join(cells)} |")
    for start, end in _PERIODS:
        pairs = zip(results[MUTWEB], results[FIXED], strict=True)
        gains = [share(ours[start:end]) - share(fixed[start:end]) for ours, fixed in pairs]
        forgiven = [
            f"{fmean(share(year[start:end], lambda day: day.forgiven) for year in results[policy]):.1%}"
            for policy in (MUTWEB, FIXED)
        ]
        print(
            f"Days {start + 1} to {end}: gain {_interval(gains)}, ahead in {sum(gain > 0 for gain in gains)} "
            f"of {len(gains)} seeds; operators disliked at first make {' against '.join(forgiven)}"
        )
    for policy in (MUTWEB, FIXED):
        shown = fmean(day.shown for year in results[policy] for day in year) / CHANGES_A_DAY
        print(f"{policy.name}: {shown:.2f} comments a change")
    _plot(results)


def _interval(shares: Sequence[float]) -> str:
    return f"{fmean(shares):.1%} ± {196 * stdev(shares) / math.sqrt(len(shares)):.1f}"


def _plot(results: dict[Policy, list[list[Day]]]) -> None:
    starts = range(0, DAYS, _DAYS_A_POINT)
    with chart("learning", "Day", "Useful share of comments, %", size=(7.5, 3.8)) as axes:
        axes.axvline(TASTES_CHANGE_ON, color="grey", linestyle=":", label="Tastes change")
        for policy, years in results.items():
            shares = [100 * fmean(share(year[day : day + _DAYS_A_POINT]) for year in years) for day in starts]
            middles = [day + _DAYS_A_POINT / 2 for day in starts]
            axes.plot(middles, shares, "-" if policy in (FIXED, MUTWEB) else "--", label=policy.name)


if __name__ == "__main__":
    main()
