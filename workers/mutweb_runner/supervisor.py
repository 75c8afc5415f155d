"""Watches one trial from outside its process, and stops it when it runs away."""

from __future__ import annotations

import os
import signal
import time
from typing import Any

from mutweb_contract.messages import COLLECTION, MAX_MESSAGE_BYTES, Trial, encode
from mutweb_runner import processes
from mutweb_runner.channel import Channel
from mutweb_runner.footprint import in_the_project
from mutweb_runner.journal import JournalReader

_LOOK_EVERY_SECONDS = 0.025
# A sleep ends by itself, and a mutant that only lengthens one still passes, so it is given longer.
_NAP_WEIGHT = 0.2
# A loop that eats memory is given longer too, so that the cap, which names the cause, is what stops it.
_GROWING_BYTES = 20_000_000
_GROWING_PATIENCE = 4
_MAX_PROCESSES = 1000


class _Clock:
    """The time that the current step has used: on a core or asleep, but not waiting for a core."""

    def __init__(self) -> None:
        self.used = 0.0
        self.memory_at_start = 0
        self._step = -1
        self._cpu_seconds = 0.0
        self._looked_at = time.monotonic()

    def advance(self, step: int, usage: processes.Usage) -> None:
        now = time.monotonic()
        # Capped, because a late look means that the whole machine stalled.
        elapsed = min(now - self._looked_at, 2 * _LOOK_EVERY_SECONDS)
        computed = max(usage.cpu_seconds - self._cpu_seconds, 0)
        if step != self._step:
            self._step, self.used, self.memory_at_start = step, 0.0, usage.memory
        elif usage.busy:
            self.used += computed
        else:
            self.used += max(computed, elapsed * (_NAP_WEIGHT if usage.napping else 1))
        self._cpu_seconds, self._looked_at = usage.cpu_seconds, now


def supervise(pid: int, trial: Trial, journal: JournalReader, engine: Channel) -> bytes:
    """Waits for the trial in process `pid`, with SIGCHLD blocked, and gives its encoded TrialResult."""
    clock = _Clock()
    waits: list[bytes] | None = None
    stopped_by, exit_status, peak_memory = None, None, 0
    while stopped_by is None:
        signal.sigtimedwait([signal.SIGCHLD], _LOOK_EVERY_SECONDS)
        ended, status, resources = os.wait4(pid, os.WNOHANG)
        if ended:
            stopped_by, exit_status = "exit", os.waitstatus_to_exitcode(status)
            peak_memory = max(peak_memory, resources.ru_maxrss * 1024)
            break
        if engine.hung_up():
            processes.kill_descendants()
            raise ConnectionError
        journal.catch_up()
        usage = processes.usage()
        peak_memory = max(peak_memory, usage.memory)
        clock.advance(len(journal.steps), usage)
        limit = trial.limits.get(journal.running or COLLECTION, trial.default_limit)
        if usage.memory - clock.memory_at_start > _GROWING_BYTES:
            limit *= _GROWING_PATIENCE
        # Threads are read one by one, so only two equal looks show that none woke another meanwhile.
        alone_and_asleep = usage.processes == 1 and not usage.busy
        earlier_waits, waits = waits, processes.endless_waits(pid) if alone_and_asleep else None
        too_big = trial.memory_limit is not None and usage.memory > trial.memory_limit
        if too_big or usage.processes > _MAX_PROCESSES or journal.size > MAX_MESSAGE_BYTES:
            stopped_by = "memory"
        elif waits and waits == earlier_waits:
            stopped_by = "deadlock"
        elif clock.used > limit:
            stopped_by = "time"
    late_on_gpu = stopped_by == "time" and not journal.finished and processes.any_has_a_gpu_open()
    processes.kill_descendants()
    journal.catch_up()
    result: dict[str, Any] = {
        "unfinished": None if journal.finished else journal.running or COLLECTION,
        "stopped_by": None if journal.finished else stopped_by,
        "late_on_gpu": late_on_gpu,
        "exit_status": exit_status,
        "peak_memory": peak_memory,
        "footprint": in_the_project(journal.footprint),
    }
    # The steps are passed on as they were written: parsing them is the engine's job.
    steps = b",".join(journal.steps)
    return b'{"steps":[%s],"survey":%s,%s' % (steps, journal.survey, encode(result)[1:])
