"""Answers the engine during a search. It forks to import the project, and that fork again for each batch."""

from __future__ import annotations

import contextlib
import json
import os
import random
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from mutweb_contract.messages import encode
from mutweb_contract.probe_messages import Batch, Check, Checked, Observation, Script
from mutweb_runner import processes, warm_up
from mutweb_runner.channel import Channel
from mutweb_runner.inputs import clocks, generators, importing, listings
from mutweb_runner.inputs.in_django import session, world
from mutweb_runner.inputs.naming import path_of_module
from mutweb_runner.inputs.observing import Observer
from mutweb_runner.startup import COPY

_GRACE_SECONDS = 1.0
_MOST_BYTES = 50_000_000
_GPUS = "CUDA_VISIBLE_DEVICES"


def main(engine: Channel) -> None:
    processes.adopt_orphans()
    # CUDA starts neither after a fork nor under the guard. Code that can do without it then does.
    gpus = os.environ.get(_GPUS)
    os.environ[_GPUS] = ""
    with contextlib.suppress(ConnectionError):
        while request := engine.receive():
            if "warm_up" in request:
                warm_up.apply(request["warm_up"], heavy=True)
            elif "check" in request:
                engine.send(_check(Check(**request["check"]), gpus))
            elif os.waitpid(_fork(lambda: _host(engine, request)), 0)[1]:
                break
            processes.kill_descendants()
    processes.kill_descendants()
    os._exit(0)


def _fork(work: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    status = 1
    try:
        processes.die_with_parent()
        work()
        status = 0
    finally:
        os._exit(status)


def _host(engine: Channel, load: dict[str, Any]) -> None:
    """Until it is told to unload. The engine sends nothing ahead, so the parent's buffer is empty."""
    sys.path[:0] = [os.path.join(COPY, folder) for folder in load["import_path"]]
    listings.steady_folders.update(load["folders"])
    watching = contextlib.ExitStack()
    watching.enter_context(generators.noted_on_import())
    watching.enter_context(clocks.watched_on_import())

    def serve(around: AbstractContextManager[None]) -> None:
        with around, watching:
            importing.alike_on_both_sides(load["imports"])
        _serve(engine)

    if django := load.get("django"):
        pytest_args, test_file = django
        random.seed(0)  # Setting Django up imports much of the project.
        session.inside(pytest_args, test_file, lambda has_plugin: serve(world.around_imports(has_plugin)))
    serve(contextlib.nullcontext())


def _serve(engine: Channel) -> None:
    # Each answer is kept, and an input may patch what finding one takes.
    for name in list(sys.modules):
        with contextlib.suppress(Exception):
            path_of_module(name)
    engine.send(True)
    while (request := engine.receive()) and "batch" in request:
        batch = Batch(**request["batch"])
        batch.scripts = [Script(**each) for each in request["batch"]["scripts"]]
        engine.send_bytes(b"[%s]\n" % b",".join(_observations(batch)))
    engine.send(True)


def _observations(batch: Batch) -> list[bytes]:
    """Of the first scripts: as many as there was time for."""
    reading, writing = os.pipe()
    deadline = time.monotonic() + batch.seconds

    def observe() -> None:
        parent = Channel(writing)  # Before the guard, which lets no descriptor be opened.
        observer = Observer(batch)
        for script in batch.scripts:
            parent.send(seen := observer.observe(script))
            # What was cut short may have left anything behind.
            if time.monotonic() > deadline or seen.trouble == "slow":
                break

    pid, received, timed_out = _fork(observe), bytearray(), True
    os.close(writing)
    while len(received) < _MOST_BYTES:
        if not select.select([reading], [], [], batch.seconds_each + _GRACE_SECONDS)[0]:
            break
        received += (part := os.read(reading, 1 << 20))
        if not part:
            timed_out = False
            break
    if timed_out:
        os.kill(pid, signal.SIGKILL)
    status = os.waitpid(pid, 0)[1]
    os.close(reading)
    lines = bytes(received).split(b"\n")[:-1]
    if status and len(lines) < len(batch.scripts):
        lines.append(encode(Observation(trouble="slow" if timed_out else "crash")).strip())
    return lines


def _check(check: Check, gpus: str | None) -> Any:
    variables = {**os.environ, _GPUS: gpus, **check.variables}
    environment = {name: value for name, value in variables.items() if value is not None}
    files = [os.path.join(COPY, path) for path in check.files]
    for file, content in zip(files, check.files.values()):
        with open(file, "w", encoding="utf-8") as written:
            written.write(content)
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-B", "-m", "mutweb_runner", "inputs.checking", str(theirs.fileno())]
    with (
        ours,
        subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment) as child,
    ):
        theirs.close()
        try:
            ours.settimeout(check.seconds)
            ours.sendall(encode(check))
            return json.loads(ours.makefile("rb").readline())
        except (OSError, ValueError):
            return Checked([], [])
        finally:
            child.kill()
            for file in filter(os.path.exists, files):
                os.remove(file)
