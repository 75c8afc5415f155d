"""Guesses which test will kill a mutant. A wrong guess costs time and nothing else."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from mutweb_contract.messages import function_of
from mutweb_engine.code.profile import Profile
from mutweb_engine.mutants import Mutant

# Coarse, so that noise in the timings does not change the order from one run to the next.
_QUICK_SECONDS = 0.1


class Ranking:
    """Learns from the kills of neighbouring mutants."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._kills: Counter[str] = Counter()
        self._kills_at: dict[int, Counter[str]] = {}

    def record(self, mutant: Mutant, killer: str) -> None:
        self._kills[killer] += 1
        self._kills_at.setdefault(mutant.reach[0], Counter())[killer] += 1

    def likeliest_first(self, mutant: Mutant, tests: Sequence[str]) -> list[str]:
        words = set(re.findall(r"[a-z]{3,}", mutant.scope.lower()))
        here = self._kills_at.get(mutant.reach[0], Counter())
        siblings: Counter[str] = Counter()
        keys = {}
        for test in tests:
            function = function_of(test)
            slowness = int(math.log(max(self._profile.seconds[test] / _QUICK_SECONDS, 1), 4) + 0.99)
            named_alike = sum(word in function.lower() for word in words)
            # The cases of one test are alike, so each other test gets its turn before the next case.
            keys[test] = (slowness, -here[test], -self._kills[test], siblings[function], -named_alike)
            siblings[function] += 1
        return sorted(tests, key=keys.__getitem__)
