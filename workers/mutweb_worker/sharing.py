"""Cuts the code analysis into shards: for idle workers, for other runs, and to save what is done."""

import math
import time

from mutweb import limits
from mutweb.runs import dispatch
from mutweb.runs.models import Job, Queue
from mutweb.runs.nudges import nudge
from mutweb_engine.project import Project
from mutweb_engine.request import Progress
from mutweb_engine.share import JUDGING, Share

_LINES_PER_PART = 500
_SECONDS_BETWEEN_LOOKS = 1
#: Each shard sets up anew, so each of these is the least seconds, and the least multiple of its set-up.
_WORTH_A_SHARD, _TURN, _UNSAVED = (20, 4), (30, 2), (300, 10)
_SECONDS_TO_KNOW_THE_PACE = 5


def first_parts(project: Project, prepare: Job, changed_lines: int, queue: str = Queue.CPU) -> int:
    if (workers := dispatch.spare_workers(queue, besides=prepare)) < 2:
        return 1
    lines = changed_lines if project.base else _lines_of(project)
    return max(min(workers, lines // _LINES_PER_PART, limits.SHARDS_AT_ONCE), 1)


class Pace:
    """Watches one shard, and tells it when it has done enough."""

    def __init__(self, job: Job, budget_seconds: float | None = None) -> None:
        stored = job.run.findings.filter(analysis=job.analysis).values_list("fingerprint", flat=True)
        self.share = Share(job.part, job.parts, frozenset(stored) if job.continues else None)
        self._budget = math.inf if budget_seconds is None else budget_seconds
        self._job, self._started = job, time.monotonic()
        self._judging_since: float | None = None
        self._looked_at, self._pieces = 0.0, 1

    def look(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.stage != JUDGING or self.share.enough.is_set() or self._job.run.matrix:
            return
        self._judging_since = self._judging_since or now
        set_up, worked = self._judging_since - self._started, now - self._judging_since
        if (
            not progress.done
            or worked < _SECONDS_TO_KNOW_THE_PACE
            or now - self._looked_at < _SECONDS_BETWEEN_LOOKS
        ):
            return
        self._looked_at = now
        worth, turn, unsaved = (
            max(least, times * set_up) for least, times in (_WORTH_A_SHARD, _TURN, _UNSAVED)
        )
        left = min(worked * (progress.total - progress.done) / progress.done, self._budget - worked)
        if left < worth:
            return
        if self._job.parts < limits.SHARDS_AT_ONCE**2:
            idle = dispatch.spare_workers(self._job.queue)
            self._pieces = min(1 + idle, int(2 * left / worth), limits.SHARDS_AT_ONCE)
        if self._pieces > 1 or worked > unsaved or (worked > turn and dispatch.is_in_the_way(self._job)):
            self.share.enough.set()

    def queue_the_rest(self, seconds_left: float | None) -> None:
        """In the transaction that ends the shard."""
        job = self._job
        for piece in range(self._pieces):
            rest = Job(run=job.run, analysis=job.analysis, queue=job.queue, continues=True)
            rest.part, rest.parts = job.part + piece * job.parts, job.parts * self._pieces
            rest.seconds_left = seconds_left
            rest.save()
            nudge(rest)


def _lines_of(project: Project) -> int:
    # By size, which needs no reading.
    return sum((project.root / path).stat().st_size for path in project.sources()) // 35
