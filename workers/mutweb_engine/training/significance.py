"""Whether a mutant's trainings differ from the original's by more than chance, decided early."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

#: Cohen's d, from which a difference matters.
LEAST_EFFECT = 0.5
#: Each look at the data spends some of one 5% chance of a false kill, and the last look has the rest.
_LEVEL, _EARLY_LOOKS = 0.05, {5: 0.003, 10: 0.007}
_CONFIDENCE, _LARGEST_EFFECT = 0.95, 1000.0


@dataclass(frozen=True)
class Comparison:
    p_value: float
    effect: float
    #: None asks for more trainings.
    killed: bool | None


def looks(most: int) -> list[int]:
    """The numbers of trainings at which a verdict is sought."""
    return [*(count for count in _EARLY_LOOKS if count < most), most]


def compare(original: Sequence[float], mutant: Sequence[float], most: int) -> Comparison:
    """Welch's test. Both sides used the same seeds, in the same order."""
    from scipy import stats

    count, difference = len(mutant), fmean(mutant) - fmean(original)
    deviations = [math.sqrt(variance(side)) for side in (original, mutant)]
    if spread := math.hypot(*deviations) / math.sqrt(2):
        effect = min(abs(difference) / spread, _LARGEST_EFFECT)
        test = stats.ttest_ind_from_stats(
            0, deviations[0], count, difference, deviations[1], count, equal_var=False
        )
        p_value = float(test.pvalue)
    else:
        effect, p_value = (_LARGEST_EFFECT, 0.0) if difference else (0.0, 1.0)
    is_last = count >= most
    level = _LEVEL - sum(_EARLY_LOOKS[each] for each in looks(most)[:-1]) if is_last else _EARLY_LOOKS[count]
    if p_value < level and effect >= LEAST_EFFECT:
        return Comparison(p_value, effect, True)
    # Seed by seed, the mutant stays so near the original that more trainings will not find an effect.
    pairs = math.sqrt(
        variance([after - before for before, after in zip(original, mutant, strict=True)]) / count
    )
    is_futile = (
        abs(difference) + stats.t.ppf((1 + _CONFIDENCE) / 2, count - 1) * pairs <= LEAST_EFFECT * spread
    )
    return Comparison(p_value, effect, False if is_last or is_futile else None)
