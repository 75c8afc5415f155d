"""Jobs share the GPU's memory and time, so a trial that ran short of either is repeated alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mutweb_contract.messages import NO_GPU_MEMORY, TrialResult


def short_of_memory(result: TrialResult) -> set[str]:
    """The steps that failed for it."""
    failed = (step for step in result.steps if step.outcome == "failed")
    return {step.id for step in failed if step.lacked_gpu_memory or NO_GPU_MEMORY.search(step.message)}


def may_be_to_blame(result: TrialResult) -> bool:
    return result.late_on_gpu or bool(short_of_memory(result))


class Turns:
    def __init__(self) -> None:
        self._door = threading.Lock()
        self._someone_left = threading.Condition()
        self._inside = 0

    @contextmanager
    def beside_others(self) -> Iterator[None]:
        with self._door, self._someone_left:
            self._inside += 1
        try:
            yield
        finally:
            with self._someone_left:
                self._inside -= 1
                self._someone_left.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._someone_left:
                self._someone_left.wait_for(lambda: not self._inside)
            yield
