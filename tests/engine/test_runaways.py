"""Mutants that never finish, and those that merely look like it."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.engine.harness import MUTWEB


def only_line(project, path, text):
    """Commits the project without one line's text, so that a run against HEAD mutates just that line."""
    content = (project.folder / path).read_text()
    return project.write(path, content.replace(text, "pass")).commit().write(path, content)


def test_a_loop_that_eats_memory_is_stopped_by_the_cap_and_the_run_goes_on(sample):
    project = only_line(sample("eats_memory"), "pages.py", "number += 1").run(base="HEAD")
    finding = project.find("pass")
    assert finding.status == "timeout"
    assert "memory cap" in finding.reason
    assert project.status("number += 2") == "killed"


def test_an_endless_loop_leaves_no_process_behind(sample, tmp_path):
    project = only_line(sample("stubborn_child"), "spin.py", "turns -= 1")
    project.environment["PIDS"] = str(tmp_path / "pids")
    finding = project.run(base="HEAD").find("pass")
    assert (finding.status, finding.killed_by) == ("timeout", ["test_spin.py::test_spin"])
    assert not any(map(psutil.pid_exists, map(int, (tmp_path / "pids").read_text().split())))


def test_a_deadlock_is_a_timeout_though_it_uses_no_cpu(sample):
    project = only_line(sample("lost_wakeup"), "gate.py", "self.changed.notify_all()").run(base="HEAD")
    assert project.status("pass") == "timeout"
    assert "every thread waits for a lock" in project.find("pass").reason


@pytest.mark.parametrize(
    "release",
    [
        "threading.Timer(0.3, lock.release).start()",
        "signal.signal(signal.SIGALRM, lambda *_: lock.release()); signal.setitimer(signal.ITIMER_REAL, 0.3)",
    ],
)
def test_a_wait_that_something_will_end_is_no_deadlock(sample, release):
    project = sample().write("mode.py", "def waits():\n    return False\n")
    test = f"""import signal, threading, mode
def test_either():
    if mode.waits():
        lock = threading.Lock()
        lock.acquire()
        {release}
        lock.acquire()
"""
    assert project.write("test_mode.py", test).run().status("return True") == "survived"


def test_a_thread_that_would_keep_pytest_from_exiting_is_a_timeout(sample):
    project = only_line(sample("lost_wakeup"), "gate.py", "self.changed.notify(1)").run(base="HEAD")
    assert project.status("pass") == "timeout"
    assert project.status("self.changed.notify(2)") == "survived"


def test_a_longer_sleep_is_no_timeout(sample):
    project = sample("slow_but_finite").write("pyproject.toml", '[tool.mutweb]\nrules_off = "timing"')
    only_line(project, "work.py", "time.sleep(0)").run(base="HEAD")
    assert project.status("time.sleep(1)") == "survived"


def test_a_busy_machine_causes_no_false_timeout(sample):
    project = only_line(sample("slow_but_finite"), "work.py", "heavy=False")
    core = min(os.sched_getaffinity(0))
    project.write("conftest.py", f"import os\nos.sched_setaffinity(0, [{core}])\n")
    # With five rivals for its core, the mutant's 0.4 s of work takes twice its limit by the clock.
    spin = f"import os, time\nos.sched_setaffinity(0, [{core}])\nwhile time.process_time() < 60: pass"
    rivals = [subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(5)]
    try:
        assert project.run(base="HEAD").status("def work(heavy=True):") == "survived"
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_a_mutant_that_ends_the_interpreter_is_killed(sample):
    project = sample().write("lib.py", "import os\ndef f(fatal=False):\n    if fatal:\n        os.abort()\n")
    finding = project.write("test_lib.py", "import lib\ndef test(): lib.f()\n").run().find("if not fatal:")
    assert (finding.status, finding.killed_by) == ("killed", ["test_lib.py::test"])


def test_a_terminated_run_leaves_no_process_or_file(sample, tmp_path):
    project, started, scratch = sample(), tmp_path / "started", tmp_path / "scratch"
    scratch.mkdir()
    project.write("lib.py", "A = 1\n")
    project.write(
        "test_lib.py", f"import time\ndef test(): open('{started}', 'w').close(); time.sleep(600)\n"
    )
    environment = {**project.environment, "TMPDIR": str(scratch)}
    with subprocess.Popen([MUTWEB, "run", project.folder, "--all"], env=environment) as run:
        while not started.exists() and run.poll() is None:
            time.sleep(0.05)
        family = psutil.Process(run.pid).children(recursive=True)
        run.terminate()
    assert run.returncode == 128 + signal.SIGTERM
    assert family
    assert not any(process.is_running() for process in family)
    assert not list(scratch.iterdir())
