"""Moves a mutant's learned chance of surviving by what it would have changed in a clean run."""

import math
from collections.abc import Mapping

from mutweb_contract.messages import ENOUGH_TESTS, QUIET_EFFECTS, Effect

#: For each effect, the tests in which it was seen.
Effects = Mapping[Effect, int]

#: In log-odds. `python -m benchmarks.effect_weights` fits them.
WEIGHTS = {
    "always": 0.16,
    "branch": -1.02,
    "interrupted": 0.73,
    "learned": 0.71,
    "no change": 3.43,
    "no change so far": 1.60,
    "not reached": 3.11,
    "only stored": 1.50,
    "raises": -2.67,
    "result": -1.01,
    "skips": -0.18,
    "slight": 0.13,
    "stored": 0.65,
    "tests": -0.16,
    "unknown": -0.60,
    "value": -0.65,
}
#: The first that was seen counts.
_QUIET_SIGNS: dict[Effect, str] = {
    "unwatched": "no change so far",
    "stored": "only stored",
    "reached": "no change",
    "loaded": "not reached",
}
#: Stands in for the learned chance where too few verdicts are stored.
USUAL_CHANCE = 0.2
#: Keeps the odds of a chance of 0 or 1 finite.
_DOUBT = 0.01


def is_quiet(effects: Effects) -> bool:
    return QUIET_EFFECTS.issuperset(effects)


def chance(learned: float | None, effects: Effects) -> float:
    log_odds = sum(WEIGHTS[sign] * size for sign, size in signs(learned, effects).items())
    return 1 / (1 + math.exp(-log_odds))


def signs(learned: float | None, effects: Effects) -> dict[str, float]:
    prior = USUAL_CHANCE if learned is None else learned
    found = {"always": 1.0, "learned": math.log((prior + _DOUBT) / (1 - prior + _DOUBT))}
    if not effects:
        return found
    if is_quiet(effects):
        return found | {next(sign for effect, sign in _QUIET_SIGNS.items() if effect in effects): 1.0}
    tests = max(count for effect, count in effects.items() if effect not in QUIET_EFFECTS)
    return (
        found
        | dict.fromkeys(effects.keys() - {"loaded", "reached", "unwatched"}, 1.0)
        | {"tests": math.log(min(tests, ENOUGH_TESTS))}
    )
