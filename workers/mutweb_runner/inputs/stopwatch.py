"""Times an input so that a busy machine does not make it seem slow."""

from __future__ import annotations

from resource import RUSAGE_SELF, getrusage
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self._started, self._usage = perf_counter(), getrusage(RUSAGE_SELF)

    def seconds(self) -> float:
        """Time on a processor, unless the input itself chose to wait."""
        before, now = self._usage, getrusage(RUSAGE_SELF)
        if now.ru_nvcsw > before.ru_nvcsw:
            return perf_counter() - self._started
        return now.ru_utime + now.ru_stime - before.ru_utime - before.ru_stime
