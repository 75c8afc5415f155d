"""Verdicts on code whose tests use the GPU."""

import subprocess
import sys

import pytest

from mutweb_engine.interpreter import inspect_interpreter
from mutweb_engine.sandbox import Sandbox
from mutweb_engine.settings import Settings
from tests.engine.test_effects import effects_in
from tests.engine.test_sandbox import run

PICK = "def pick(values, places):\n    return values[places - 1] * 1\n"
TEST_PICK = """import torch
from lib import pick
def test_pick():
    assert pick(torch.arange(3.0).cuda(), torch.tensor([3]).cuda()).item() == 2
"""


@pytest.mark.parametrize(
    ("file", "start"),
    [
        ("unused.py", ""),
        ("conftest.py", "torch.ones(1).cuda()"),
        ("conftest.py", "torch.cuda.is_available()"),
        ("test_other.py", "torch.cuda.is_available()"),
        ("test_other.py", "torch.cuda.device_count()"),
    ],
)
def test_wherever_cuda_starts(sample, file, start):
    project = sample().write("lib.py", PICK).write("test_lib.py", TEST_PICK)
    project.write(file, f"import torch\n{start}\n").run(jobs=2)
    # Out of bounds: an assertion on the device, after which its process can use CUDA no more.
    assert project.status("return values[places + 1] * 1") == "killed"
    assert project.status("return values[places - 1] / 1") == "survived"


BACKWARD = """import torch
class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(context, values):
        return values + values
    @staticmethod
    def backward(context, gradient):
        return gradient * 2
"""
TEST_BACKWARD = """import torch
from lib import Doubled
def test_gradient():
    values = torch.ones(1, device="cuda", requires_grad=True)
    Doubled.apply(values).backward()
    assert values.grad.item() == 2
"""


@pytest.mark.parametrize("as_before_3_12", [False, True])
def test_a_backward_pass_covers_what_it_runs(sample, own_python, as_before_3_12):
    if as_before_3_12:
        site_packages = next(own_python.parents[1].glob("lib/*/site-packages"))
        (site_packages / "old.pth").write_text(
            "import sys; hasattr(sys, 'monitoring') and sys.monitoring.get_tool(3) is None"
            " and sys.monitoring.use_tool_id(3, 'taken')\n"
        )
    project = sample().write("lib.py", BACKWARD).write("test_lib.py", TEST_BACKWARD)
    assert project.run(own_python, jobs=2).status("return gradient / 2") == "killed"


KERNEL = """import triton
import triton.language as tl
@triton.jit
def scale(values):
    tl.store(values, tl.load(values) * 1)
"""
TEST_KERNEL = """import torch
from lib import scale
def test_scale():
    values = torch.ones(1, device="cuda")
    scale[(1,)](values)
    assert values.item() == 1
"""


def test_a_triton_kernel_is_compiled_with_its_mutant(sample, tmp_path):
    pytest.importorskip("triton")
    project = sample().write("lib.py", KERNEL).write("test_lib.py", TEST_KERNEL)
    project.environment["TRITON_CACHE_DIR"] = str(tmp_path / "kernels")
    project.run(jobs=2)
    assert project.status("tl.store(values, tl.load(values) * 2)") == "killed"
    assert project.status("tl.store(values, tl.load(values) / 1)") == "survived"


TEST_GREEDY = """import time, torch
import lib
def test_with_most_of_the_memory():
    held = torch.empty(int(torch.cuda.mem_get_info()[1] * 0.55), dtype=torch.uint8, device="cuda")
    time.sleep(1)
    lib.first(1), lib.second(1), lib.third(1)
"""


def unchecked(*names):
    """Jobs take mutants a function at a time."""
    return "".join(f"def {name}(a):\n    return a + a\n" for name in names)


def test_jobs_that_do_not_fit_the_gpu_together_kill_nothing(sample):
    project = sample().write("lib.py", unchecked("first", "second", "third"))
    report = project.write("test_lib.py", TEST_GREEDY).run(jobs=3).report
    assert ({each.status for each in report.findings}, project.notes()) == ({"survived"}, {})


TEST_BUSY = """import torch
import lib
def test_busy():
    square = torch.ones(8192, 8192, device="cuda")
    for _ in range(40):
        square @ square
    torch.cuda.synchronize()
    for function in list(vars(lib).values())[-12:]:
        function(1)
"""


def test_waiting_for_other_jobs_on_the_gpu_is_no_timeout(sample):
    project = sample().write("lib.py", unchecked(*"abcdefghijkl")).write("test_lib.py", TEST_BUSY)
    report = project.run(jobs=12).report
    assert ({each.status for each in report.findings}, project.notes()) == ({"survived"}, {})


def test_only_a_gpu_job_sees_the_gpu():
    paths = inspect_interpreter(sys.executable, {}).paths
    code = "import torch; print(torch.cuda.is_available() and torch.ones(2).cuda().sum().item())"
    said = [run(Sandbox(readable=paths, gpu=gpu), code).said for gpu in (False, True)]
    assert [each.split()[-1] for each in said] == ["False", "2.0"], said


@pytest.mark.parametrize("device", ['"cuda" if torch.cuda.is_available() else "cpu"', '"cuda"'])
def test_code_is_searched_if_it_can_do_without_the_gpu(sample, device):
    code = f"import torch\nDEVICE = {device}  # pragma: no mutate\ndef total(values):\n"
    project = sample().write("lib.py", code + "    return values.to(DEVICE).sum().item() * 2\n")
    project.write("test_lib.py", "import lib, torch\ndef test(): lib.total(torch.ones(2).to(lib.DEVICE))\n")
    project.run(jobs=2, suggest=True, settings=Settings(suggest_seconds=3))
    found = project.find("return values.to(DEVICE).sum().item() / 2")
    if "cpu" in device:
        assert found.suggested_test, found.unsuggested
    else:
        assert found.unsuggested == "It needs a GPU, and the search runs on the CPU."


SLOW_KERNEL = """import triton
import triton.language as tl
@triton.jit
def wave(values):
    tl.store(values, long(tl.load(values)) * 1)
"""
LONG = """import triton
import triton.language as tl
@triton.jit
def long(value):
    for _ in tl.static_range(250):
        value = tl.sin(value)
    return value
"""


def test_time_spent_compiling_a_mutant_is_no_timeout(sample, tmp_path):
    pytest.importorskip("triton")
    project = sample().write("lib.py", "from slow import long\n" + SLOW_KERNEL).write("slow.py", LONG)
    project.write("test_lib.py", TEST_KERNEL.replace("scale", "wave").replace("== 1", "< 1"))
    project.environment["TRITON_CACHE_DIR"] = str(tmp_path / "kernels")
    subprocess.run([sys.executable, "-m", "pytest"], cwd=project.folder, env=project.environment, check=True)
    project.run(jobs=2, only=["lib.py"])
    assert project.status("tl.store(values, long(tl.load(values)) / 1)") == "survived"


def test_watching_an_index_out_of_bounds_leaves_the_gpu_working(sample):
    project = sample().write("shop.py", PICK + "def last(n):\n    return n + 1\n")
    last = "def test_last(): assert shop.last(torch.ones(1).cuda()).item() == 2\n"
    found = effects_in(
        project.write("test_shop.py", "import shop\n" + TEST_PICK.replace("lib", "shop") + last)
    )
    assert found[2, "return values[places + 1] * 1"] == {"loaded": 1, "reached": 1, "unknown": 1}
    assert found[4, "return n - 1"]["result"] == 1


HOLDER = """import pathlib, sys, time, torch
wish, free_bytes = pathlib.Path(sys.argv[1]), int(sys.argv[2])
torch.ones(1).cuda()
print(flush=True)
while True:
    held = None
    torch.cuda.empty_cache()
    wish.with_name("held").unlink(missing_ok=True)
    while not wish.exists():
        time.sleep(0.01)
    held = torch.empty(torch.cuda.mem_get_info()[0] - free_bytes, dtype=torch.uint8, device="cuda")
    wish.with_name("held").touch()
    while wish.exists():
        time.sleep(0.01)
"""
TEST_BESIDE_A_HOLDER = """import os, pathlib, time, torch
import lib
def test_with_two_gigabytes():
    wish, count = (pathlib.Path(os.environ["FOLDER"], name) for name in ("wish", "count"))
    if lib.last(1) is None or count.exists():
        with count.open("a") as file:
            file.write("x")
        is_taken = count.stat().st_size <= 2
        wish.touch() if is_taken else wish.unlink(missing_ok=True)
        while wish.with_name("held").exists() != is_taken:
            time.sleep(0.01)
    square = torch.ones(8, 8, device="cuda")
    square @ square
    torch.empty(2 * 10**9, dtype=torch.uint8, device="cuda")
"""


@pytest.mark.parametrize("free_mb", [100, 1500], ids=["too little to start CUDA", "too little for a tensor"])
def test_memory_that_another_program_holds_for_a_while_kills_nothing(sample, tmp_path, free_mb):
    project = (
        sample().write("lib.py", "def last(a):\n    return a\n").write("test_lib.py", TEST_BESIDE_A_HOLDER)
    )
    project.environment["FOLDER"] = str(tmp_path)
    command = [sys.executable, "-c", HOLDER, tmp_path / "wish", str(free_mb * 10**6)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            project.run()
        finally:
            holder.kill()
    assert len((tmp_path / "count").read_text()) > 2
    assert (project.status("return None"), project.notes()) == ("survived", {})
