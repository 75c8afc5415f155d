"""Jobs share the GPU's memory and time, so a trial that ran short of either is repeated alone."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mutweb_contract.messages import TrialResult

# As torch, CuPy, Triton, JAX and the libraries below them say it.
_NO_GPU_MEMORY = re.compile(
    r"OutOfMemoryError|(CUDA|HIP|RESOURCE_EXHAUSTED)\b.{0,30}[Oo]ut of memory"
    r"|STATUS_\w*ALLOC(ATION)?_FAILED|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY"
    r"|CUBLAS_STATUS_NOT_INITIALIZED|CUDNN_STATUS_(INTERNAL_ERROR|NOT_INITIALIZED)|valid cuDNN algorithm"
)


def short_of_memory(result: TrialResult) -> set[str]:
    """The steps that failed for it."""
    failed = (step for step in result.steps if step.outcome == "failed")
    return {step.id for step in failed if _NO_GPU_MEMORY.search(f"{step.message}\n{step.causes}")}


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
