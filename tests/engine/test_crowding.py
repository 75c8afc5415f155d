"""What jobs share on a GPU, with stand-ins that need none. tests/engine/gpu has the real things."""

import threading
from dataclasses import replace

import pytest

from mutweb_contract.messages import Step, TrialResult
from mutweb_engine.code import crowding
from mutweb_engine.code.job import Job

TEST_GREEDY = """import fcntl, os, time
import lib
def test_with_all_the_memory():
    with open(os.environ["MEMORY"]) as memory:
        try:
            fcntl.flock(memory, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError("CUDA out of memory. Tried to allocate 40.00 GiB.") from None
        time.sleep(0.1)
    lib.first(1), lib.second(1), lib.third(1)
    if lib.gigabytes() > 4:
        raise RuntimeError("CUDA out of memory.")
"""


def test_memory_that_another_job_holds_kills_nothing(sample, tmp_path):
    functions = "".join(f"def {name}(a):\n    return a + a\n" for name in ("first", "second", "third"))
    project = sample().write("lib.py", functions + "def gigabytes():\n    return 4\n")
    (tmp_path / "memory").touch()
    project.environment["MEMORY"] = str(tmp_path / "memory")
    findings = project.write("test_lib.py", TEST_GREEDY).run(jobs=3).report.findings
    assert {each.status for each in findings if "a + a" in each.original} == {"survived"}
    assert (project.status("return 5"), project.notes()) == ("killed", {})


TEST_BESIDE_A_PROGRAM = """import os, pathlib
import lib
def test_on_the_gpu():
    taken = pathlib.Path(os.environ["MEMORY"])
    if lib.last(1) != 2 and not taken.exists():
        taken.write_text("x" * int(os.environ["FOR_TRIALS"]))
    if taken.exists() and (left := taken.read_text()):
        taken.write_text(left[1:])
        raise RuntimeError("CUDA out of memory.")
    assert lib.first(1) == 2
"""


@pytest.mark.parametrize(("trials", "status"), [(2, "survived"), (3, "survived"), (5000, "error")])
def test_memory_that_another_program_takes_during_a_run_kills_nothing(trials, status, sample, tmp_path):
    project = sample().write("lib.py", "def first(a):\n    return a + a\ndef last(b):\n    return b + b\n")
    project.environment |= {"MEMORY": str(tmp_path / "memory"), "FOR_TRIALS": str(trials)}
    findings = project.write("test_lib.py", TEST_BESIDE_A_PROGRAM).run(jobs=1).report.findings
    assert {each.status for each in findings if "b + b" in each.original} == {status}
    assert (project.status("return a - a"), project.notes()) == ("killed", {})
    assert status == "survived" or "GPU's memory" in project.find("return b - b").reason


@pytest.mark.parametrize(
    ("message", "is_doubted"),
    [
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.", True),
        ("torch.AcceleratorError: CUDA error: out of memory", True),
        ("RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("RuntimeError: Triton Error [CUDA]: out of memory", True),
        ("MemoryError: out of memory", False),
        ("torch.AcceleratorError: CUDA error: device-side assert triggered", False),
    ],
)
def test_which_failures_are_tried_again(message, is_doubted):
    result = TrialResult([Step("test", "failed", message=message)], None, None, 1, 0)
    assert crowding.may_be_to_blame(result) == is_doubted


def test_a_trial_that_is_alone_waits_for_the_others():
    turns, order = crowding.Turns(), []

    def alone():
        with turns.alone():
            order.append("alone")

    with turns.beside_others(), turns.beside_others():
        (thread := threading.Thread(target=alone)).start()
        thread.join(0.1)
        order.append("others")
    thread.join()
    assert order == ["others", "alone"]


TEST_KERNEL = """import inspect, os, pathlib, time, zlib
import lib
def test_kernel():
    name = str(zlib.crc32(inspect.getsource(lib.kernel).encode()))
    compiled = pathlib.Path(os.environ["TRITON_CACHE_DIR"], name)
    if not compiled.exists():
        while time.process_time() < 2:
            pass
        compiled.parent.mkdir(parents=True, exist_ok=True)
        compiled.touch()
    assert lib.kernel(1) is not False
"""


def test_compiling_a_mutant_is_no_timeout_where_the_original_was_cached(sample, tmp_path):
    project = sample().write("lib.py", "def kernel(a):\n    return a\n").write("test_lib.py", TEST_KERNEL)
    project.environment["TRITON_CACHE_DIR"] = str(tmp_path / "kernels")
    assert project.run().status("return None") == "survived"


# Only the trials of --verify and --matrix are counted, as the number of others depends on timing.
TEST_AT_CHOSEN_TIMES = """import os, pathlib
import lib
IMPORTED_BY, failed = os.getpid(), []
def test_plain():
    if lib.first(1) != 2:
        failed.append(1)
        raise AssertionError
def test_on_the_gpu():
    count = pathlib.Path(os.environ["MEMORY"])
    is_verifying, is_in_the_matrix = IMPORTED_BY == os.getpid(), bool(failed)
    if (lib.last(1) == 0 and is_verifying) or (lib.first(1) == 0 and is_in_the_matrix):
        count.write_text(count.read_text() + "x")
        if str(len(count.read_text())) in os.environ["SHORT_AT"].split():
            raise RuntimeError("CUDA out of memory.")
"""


def beside_a_program(project, tmp_path, short_at):
    project.write("lib.py", "def first(a):\n    return a + a\ndef last(b):\n    return b + b\n")
    (tmp_path / "memory").touch()
    project.environment |= {"MEMORY": str(tmp_path / "memory"), "SHORT_AT": short_at}
    return project.write("test_lib.py", TEST_AT_CHOSEN_TIMES)


@pytest.mark.parametrize(("short_at", "status"), [("1 2", "survived"), ("1 2 3 4", "killed")])
def test_verify_overturns_for_memory_only_if_it_runs_out_again(short_at, status, sample, tmp_path):
    project = beside_a_program(sample(), tmp_path, short_at)
    assert project.run(verify=True).status("return b - b") == status


@pytest.mark.parametrize(("short_at", "killers"), [("1 2", 1), ("1 2 3 4", 2)])
def test_the_matrix_counts_a_lack_of_memory_only_if_it_comes_again(short_at, killers, sample, tmp_path):
    project = beside_a_program(sample(), tmp_path, short_at)
    assert len(project.run(matrix=True).find("return a - a").killed_by) == killers


HOOK = "def pytest_runtest_protocol(): pass"


@pytest.mark.parametrize(
    ("wrapped", "hook"),
    [
        ('raise ValueError("no model") from RuntimeError("CUDA out of memory.")', ""),
        ('raise ValueError("no model") from RuntimeError("CUDA out of memory.")', HOOK),
        ('raise ExceptionGroup("tasks", [OSError(), RuntimeError("CUDA out of memory.")])', ""),
        ('raise RuntimeError("In a worker: " * 999 + "CUDA out of memory.")', ""),
    ],
)
def test_a_lack_of_memory_behind_another_error_kills_nothing(wrapped, hook, sample, tmp_path):
    tests = TEST_BESIDE_A_PROGRAM.replace('raise RuntimeError("CUDA out of memory.")', wrapped)
    project = sample().write("lib.py", "def first(a):\n    return a + a\ndef last(b):\n    return b + b\n")
    project.environment |= {"MEMORY": str(tmp_path / "memory"), "FOR_TRIALS": "5000"}
    project.write("conftest.py", hook).write("test_lib.py", tests).only("return b - b").run()
    assert (project.status("return b - b"), project.notes()) == ("error", {})


TEST_WITH_AN_ODD_CAUSE = """import lib
class Odd(Exception):
    args = None
    def __getattr__(self, name): raise KeyError(name)
def test_first():
    try:
        raise Odd
    except Odd:
        if lib.first(1) != 2:
            raise ValueError("wrong") from None
def test_other(tmp_path): pass
"""


@pytest.mark.parametrize("hook", ["", HOOK])
def test_a_cause_that_cannot_be_printed_breaks_no_run(hook, sample):
    project = sample().write("lib.py", "def first(a):\n    return a + a\n").write("conftest.py", hook)
    finding = project.write("test_lib.py", TEST_WITH_AN_ODD_CAUSE).run(matrix=True).find("return a - a")
    assert (finding.reason, finding.killed_by) == ("ValueError: wrong", ["test_lib.py::test_first"])


@pytest.fixture
def as_if_on_a_gpu(monkeypatch):
    """Every trial that runs out of time seems to have had a GPU open."""
    run = Job._run

    def marked(*arguments):
        result = run(*arguments)
        return replace(result, late_on_gpu=result.stopped_by == "time")

    monkeypatch.setattr(Job, "_run", marked)
    monkeypatch.setattr("mutweb_engine.code.trials._TIME_MARGIN_SECONDS", 0.2)


def with_waits(tests):
    """CUDA waits for its turn in a busy loop."""
    return tests.replace('raise RuntimeError("CUDA out of memory.")', "while True: pass")


@pytest.mark.parametrize(("trials", "status"), [(2, "survived"), (3, "survived"), (5000, "error")])
def test_time_that_another_program_takes_is_no_timeout(trials, status, sample, tmp_path, as_if_on_a_gpu):
    project = sample().write("lib.py", "def first(a):\n    return a + a\ndef last(b):\n    return b + b\n")
    project.environment |= {"MEMORY": str(tmp_path / "memory"), "FOR_TRIALS": str(trials)}
    tests = with_waits(TEST_BESIDE_A_PROGRAM).replace("lib.last(1) != 2", "lib.last(1) is None")
    project.write("test_lib.py", tests).only("return a - a", ("return None", "b + b")).run(jobs=1)
    assert project.status("return None", "b + b") == status
    assert (project.status("return a - a"), project.notes()) == ("killed", {})


@pytest.mark.parametrize(("late_at", "status"), [("1 2", "survived"), ("1 2 3 4", "timeout")])
def test_verify_overturns_for_time_only_if_it_runs_out_again(
    late_at, status, sample, tmp_path, as_if_on_a_gpu
):
    project = beside_a_program(sample(), tmp_path, late_at)
    project.write("test_lib.py", with_waits(TEST_AT_CHOSEN_TIMES))
    assert project.run(verify=True).status("return b - b") == status


@pytest.mark.parametrize(("late_at", "killers"), [("1 2", 1), ("1 2 3 4", 2)])
def test_the_matrix_counts_lateness_only_if_it_comes_again(
    late_at, killers, sample, tmp_path, as_if_on_a_gpu
):
    project = beside_a_program(sample(), tmp_path, late_at)
    project.write("test_lib.py", with_waits(TEST_AT_CHOSEN_TIMES))
    assert len(project.run(matrix=True).find("return a - a").killed_by) == killers
