"""Answers the engine from a paused process, forking once for each trial."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import signal
import sys
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from typing import Any

from mutweb_contract.messages import LineEdit, Ready, SuitePlan, Trial
from mutweb_runner import kernel_caches, processes, randomness, warm_up
from mutweb_runner.channel import Channel
from mutweb_runner.forkability import Forkability
from mutweb_runner.journal import JournalReader
from mutweb_runner.startup import COPY
from mutweb_runner.supervisor import supervise
from mutweb_runner.swapping import Swapper

_DEFAULT_THRESHOLDS = (700, 2000)
_RELAXED_THRESHOLD = 20_000


@dataclass
class Forked:
    trial: Trial
    journal: int


class Server:
    def __init__(self, engine: Channel, plan: SuitePlan) -> None:
        self._engine = engine
        self._plan = plan
        self._swapper = Swapper(plan.snapshot)
        self._forkability = Forkability()
        processes.adopt_orphans()

    def serve(self) -> Forked | None:
        """Returns in each forked child, to run that trial; and at last here, with None."""
        if self._plan.road == "swap":
            gc.unfreeze()
            self._swapper.find_functions()
        # Spares each child from copying every page when the collector runs.
        gc.freeze()
        with contextlib.suppress(ConnectionError):
            return self._answer()
        return None

    def _answer(self) -> Forked | None:
        self._engine.send(Ready(list(sys.version_info[:2]), self._forkability.obstacle()))
        while request := self._engine.receive():
            if "examine" in request:
                self._engine.send(self._swapper.examine([LineEdit(**edit) for edit in request["examine"]]))
            elif "surroundings" in request:
                from mutweb_runner import surroundings

                self._engine.send([surroundings.digest(request["surroundings"])])
            elif "warm_up" in request:
                warm_up.apply(request["warm_up"], heavy=self._plan.road != "swap")
                gc.freeze()
            elif forked := self._fork(Trial(**request["trial"])):
                return forked
        return None

    def _fork(self, trial: Trial) -> Forked | None:
        swap = self._swapper.swap_for(LineEdit(**trial.swap)) if trial.swap else []
        journal = os.open(self._emptied("journal"), os.O_RDWR | os.O_APPEND)
        self._emptied("output.log")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        if pid := randomness.fork():
            result = supervise(pid, trial, JournalReader(journal), self._engine)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.close(journal)
            self._engine.send_bytes(result)
            return None
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(self._engine.descriptor)
        os.setpgid(0, 0)
        processes.die_with_parent()
        # A trial is short, and each collection touches pages that must then be copied.
        if gc.get_threshold()[0] in _DEFAULT_THRESHOLDS:
            gc.set_threshold(_RELAXED_THRESHOLD)
        for function, code in swap:
            function.__code__ = code
        if trial.mutated:
            _leave_uncached(trial.mutated)
        if trial.trace is not None:
            self._emptied("children.log")
            with open(self._emptied("traced.json"), "w") as listing:
                json.dump(trial.trace, listing)
            os.environ["MUTWEB_TRACE"] = self._plan.scratch
            if trial.uses:
                os.environ["MUTWEB_USES"] = "1"
            if trial.survey:
                kernel_caches.start_empty(self._plan.scratch)
        return Forked(trial, journal)

    def _emptied(self, name: str) -> str:
        path = os.path.join(self._plan.scratch, name)
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        return path


def _leave_uncached(path: str) -> None:
    """A mutant's .pyc is slow to write, is never read, and would displace the original's."""
    write, mutated = SourceFileLoader.set_data, os.path.join(COPY, path)

    def set_data(loader: SourceFileLoader, *arguments: Any, **options: Any) -> None:
        if loader.path != mutated:
            write(loader, *arguments, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]
