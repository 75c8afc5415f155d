"""How long one input may run. Where many never end, waiting for each would take the whole search."""

from collections.abc import Sequence

from mutweb_engine.suggestions.exposures import SLOW_SECONDS
from mutweb_engine.suggestions.probes import Pair

#: The limit starts at the first of these, and falls to the second as inputs run into it.
#: Each is a multiple of the slowest of the first inputs, and a least number of seconds.
_AT_FIRST, _AT_LEAST = (10, 0.05), (3, 0.015)
_FALL = 0.7


class Patience:
    def __init__(self) -> None:
        self.seconds, self._least = SLOW_SECONDS, 0.0

    def learn(self, pairs: Sequence[Pair], is_anywhere: bool) -> None:
        finished = [one.seconds for one, _ in pairs if not one.trouble and (one.reached or is_anywhere)]
        if finished and not self._least:
            self.seconds, self._least = (
                min(max(times * max(finished), least), SLOW_SECONDS)
                for times, least in (_AT_FIRST, _AT_LEAST)
            )
        elif self._least and any(each.trouble == "slow" for each in pairs[-1]):
            self.seconds = max(_FALL * self.seconds, self._least)
