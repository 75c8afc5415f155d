"""What the engine and the runner say to each other, one JSON object a line."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

MAX_MESSAGE_BYTES = 512_000_000
MAX_TEXT_CHARACTERS = 4000
#: As torch, CuPy, Triton, JAX and the libraries below them say it.
NO_GPU_MEMORY = re.compile(
    r"OutOfMemoryError|(CUDA|HIP|RESOURCE_EXHAUSTED)\b.{0,30}[Oo]ut of memory"
    r"|STATUS_\w*ALLOC(ATION)?_FAILED|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY"
    r"|CUBLAS_STATUS_NOT_INITIALIZED|CUDNN_STATUS_(INTERNAL_ERROR|NOT_INITIALIZED)|valid cuDNN algorithm"
)

#: The parts of a trial that are no test.
COLLECTION = "<collection>"
EXIT = "<exit>"

#: In a footprint, for a path: any code may have run unnoticed.
UNSEEN = "*"

#: The region of state that every test can see. Others belong to one test module or one fixture.
SHARED = "*"

#: Where a runner pauses and forks, quickest first: after collection, before it, before conftest.py
#: is read, or before Python starts.
Road = Literal["swap", "recollect", "reconfigure", "fresh"]

#: What a mutant would have changed at one place of a clean run. See docs/learning.md.
Effect = Literal[
    "loaded",
    "reached",
    "unwatched",
    "stored",
    "slight",
    "value",
    "result",
    "branch",
    "raises",
    "interrupted",
    "skips",
    "unknown",
]
#: With only these, nothing that a test could see has changed yet.
QUIET_EFFECTS: frozenset[Effect] = frozenset(["loaded", "reached", "unwatched", "stored"])
#: One effect of one mutant is reported for no more tests.
ENOUGH_TESTS = 20

#: Slow to import, and safe to fork until they compute. An optimiser's first use imports torch._dynamo.
HEAVY_MODULES = ("numpy", "torch", "torch._dynamo", "django.db.migrations", "django.test")

_ENCODER = json.JSONEncoder(default=vars, separators=(",", ":"), ensure_ascii=False, check_circular=False)


@lru_cache(maxsize=100_000)
def function_of(test: str) -> str:
    """A node id without its parameters."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


def encode(message: Any) -> bytes:
    # A test's message may hold half a surrogate pair, which is no valid JSON.
    return _ENCODER.encode(message).encode(errors="replace") + b"\n"


@dataclass
class WarmUp:
    """What the suite loads that is the same for every mutant, and so can be loaded before forking."""

    modules: list[str] = field(default_factory=list)
    #: Regular expressions and their flags.
    patterns: list[tuple[str, int]] = field(default_factory=list)


@dataclass
class SuitePlan:
    road: Road
    pytest_args: list[str]
    #: The untouched copy, where the runner reads original sources.
    snapshot: str
    #: A folder for the runner's own files.
    scratch: str
    #: Test functions whose cases count as one test.
    merged: list[str]
    #: On the `reconfigure` road, configure pytest before forking, and read conftest.py after.
    late_conftests: bool
    #: On the `swap` road, make pytest-django's database before forking.
    database_first: bool = False


@dataclass
class Ready:
    python: list[int]
    #: Why a fork of this process would not behave like a fresh one.
    unforkable: str | None = None


@dataclass(frozen=True)
class LineEdit:
    path: str
    line: int
    end_line: int
    text: str


@dataclass
class Examination:
    #: False when it does not compile, or turns a generator into a plain function.
    valid: bool
    same_as_original: bool = False
    #: Equal for two mutants of one file that compile to the same bytecode.
    digest: str = ""
    swappable: bool = False
    #: Why the project's interpreter cannot compile the file even without the mutant.
    file_error: str | None = None


@dataclass
class Trial:
    #: In the order to run them; None is the whole suite, in its own order.
    tests: list[str] | None
    excluded: list[str]
    #: Seconds for the steps that need longer than `default_limit`.
    limits: dict[str, float]
    default_limit: float
    memory_limit: int | None = None
    #: Run for the state that they leave; a failure is reported as a skip.
    tolerated: list[str] = field(default_factory=list)
    #: Swap this mutant in. The engine has also written it to disk, for children and late imports.
    swap: dict[str, Any] | None = None
    #: The files whose lines to record.
    trace: list[str] | None = None
    #: Report which tests leave state behind.
    watch: bool = False
    #: Call tests without pytest's hooks where that makes no difference.
    direct: bool = False
    #: Seed `random` for each test. Runs that look for flaky tests do not.
    seeded: bool = True
    #: Make each test's items only when it is due.
    defer: bool = False
    #: Deferred functions that may be called without items, their cases making one step.
    bare: list[str] = field(default_factory=list)
    #: Go on after a failure, and give details.
    survey: bool = False
    #: Go on after a failure, without details.
    keep_going: bool = False
    #: The file that holds a mutant.
    mutated: str | None = None
    #: While tracing, also record the calls, files and servers that a verdict's reuse depends on.
    uses: bool = False
    #: Report the project's functions that run, for the same purpose.
    footprint: bool = False
    #: On the `fresh` road: the `LineEdit`s of mutants whose effects are worked out from this run's values.
    followed: list[dict[str, Any]] = field(default_factory=list)
    #: Begin no test once the steps have taken this long together.
    most_seconds: float | None = None


@dataclass
class Trace:
    lines: dict[str, list[int]] = field(default_factory=dict)
    #: Lines that a compiler such as torch.jit or numba read, and so never runs as Python.
    introspected: dict[str, list[int]] = field(default_factory=dict)
    #: Files that ran from outside the copy and may be another copy of a traced one.
    strays: list[str] = field(default_factory=list)
    #: Tracing was interrupted, so any line may have run.
    blind: bool = False
    #: It wrote a file or started a process.
    side_effects: bool = False
    #: It used a file or port outside its own copy, which other jobs share.
    outside: bool = False
    #: With `Trial.uses`: the first lines of the project's functions that ran. 0 is a module or a class.
    called: dict[str, list[int]] = field(default_factory=dict)
    #: Files that it read: from the copy's root, or absolute.
    read: list[str] = field(default_factory=list)
    #: It started a program or ran a doctest, which may use any of the project.
    unbounded: bool = False
    #: A compiler read some of the project's code, which can then run unseen.
    compiled: bool = False
    #: It used something that cannot be looked at, such as a server.
    unknown: bool = False
    #: A compiler stored a kernel, which later runs need not compile.
    fills_kernel_cache: bool = False


@dataclass
class Step:
    """One test, or collection, or the wait for threads at exit."""

    id: str
    outcome: Literal["passed", "failed", "skipped"] = "passed"
    seconds: float = 0.0
    message: str = ""
    #: Regions of state, besides SHARED, that it can see; and those that it changed.
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    trace: Trace | None = None
    #: Of collection: all tests follow, in their own order, whatever was asked for.
    whole_suite: bool = False
    #: Of a function called without items: the index of the case that failed, and the number of cases.
    case: tuple[int, int] | None = None
    #: It failed while a fixture that outlives one test may have been torn down.
    in_wide_teardown: bool = False
    #: Its error says so, or one behind that. `message` holds only the start of the outermost.
    lacked_gpu_memory: bool = False
    #: Each with its mutant's index in `Trial.followed`.
    effects: list[tuple[int, Effect]] = field(default_factory=list)


@dataclass
class Survey:
    tests: list[str]
    #: The modules that hold them, from the copy's root.
    test_files: list[str]
    #: By road, the traced files that have already run where it pauses.
    loaded_before: dict[str, list[str]]
    warm_up: WarmUp
    #: Nothing selects, reorders or marks the items after collection, so each can be made when it is due.
    deferrable: bool
    conftests_can_wait: bool
    #: What making a database in memory ran, where that could be done before forking.
    database: Trace | None = None
    #: Tests and test files that were skipped for a reason that names a GPU.
    gpu_skips: list[str] = field(default_factory=list)


@dataclass
class TrialResult:
    steps: list[Step]
    #: The step that began and never ended, and why.
    unfinished: str | None
    stopped_by: Literal["time", "deadlock", "memory", "exit"] | None
    exit_status: int | None
    peak_memory: int
    survey: Survey | None = None
    #: With `Trial.footprint`: a path and a first line for each function that ran. 0 is a module or a class.
    footprint: list[tuple[str, int]] = field(default_factory=list)
    #: It ran out of time while it had a GPU open.
    late_on_gpu: bool = False
