"""A command under bubblewrap, with the thread that watches it."""

import contextlib
import json
import marshal
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from functools import cache
from pathlib import Path

from mutweb_engine.sandbox import bubblewrap, files
from mutweb_engine.sandbox.limits import MB
from mutweb_engine.sandbox.meter import Meter
from mutweb_engine.sandbox.policy import BASE_PYTHON, Network, Sandbox
from mutweb_engine.sandbox.process import Launch, Process, tail

_LOOK_EVERY_SECONDS = 0.1
_PROBE_SECONDS = 30
# Libraries reserve far more than they touch. This only refuses what could never fit.
_ADDRESS_SPACE_FACTOR = 4
# Lets the meter, which names the cause, be what stops a sandbox where the kernel would too.
_PROCESS_FACTOR = 2
_ENTRY = Path(__file__).with_name("entry.py")


class Confined(Process):
    def __init__(self, sandbox: Sandbox, launch: Launch) -> None:
        self._sandbox = sandbox
        self._stop = threading.Event()
        started: Future[None] = Future()
        # bubblewrap dies with the thread that started it, so that thread must be one that stays.
        self._keeper = threading.Thread(target=self._keep, args=(launch, started), daemon=True)
        self._keeper.start()
        started.result()

    def wait(self, seconds: float) -> int | None:
        self._keeper.join(seconds)
        return None if self._keeper.is_alive() else self._popen.returncode or int(bool(self.excess))

    def kill(self) -> None:
        self._stop.set()
        self._keeper.join()

    def _keep(self, launch: Launch, started: Future[None]) -> None:
        with contextlib.ExitStack() as stack:
            try:
                private = stack.enter_context(files.temporary_folder("mutweb-private-"))
                output = os.dup(launch.errors.fileno())
                stack.callback(os.close, output)
                first = self._start(launch, private, stack)
            except BaseException as error:
                started.set_exception(error)
                return
            started.set_result(None)
            meter = Meter(self._popen.pid, self._sandbox.limits, [private, *self._sandbox.writable], output)
            while not (self._stop.is_set() or self.excess or _is_ready(first, _LOOK_EVERY_SECONDS)):
                self.excess = meter.excess()
            if not self._stop.is_set():
                self.excess = self.excess or meter.stored_excess()

    def _start(self, launch: Launch, private: Path, stack: contextlib.ExitStack) -> int:
        """Gives a descriptor that becomes ready when the sandbox is empty."""
        sandbox, limits = self._sandbox, self._sandbox.limits
        sandbox = sandbox.reading(Path(BASE_PYTHON), Path(sys.base_prefix), _ENTRY)
        kernel_limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: limits.disk_mb * MB,
            resource.RLIMIT_NPROC: _PROCESS_FACTOR * limits.processes,
        }
        if not sandbox.gpu:  # CUDA reserves terabytes.
            kernel_limits[resource.RLIMIT_AS] = _ADDRESS_SPACE_FACTOR * limits.memory_mb * MB
        ours, theirs = socket.socketpair()
        info, informant = socket.socketpair()
        with ours, info, contextlib.ExitStack() as passed:
            passed.enter_context(theirs)
            passed.enter_context(informant)
            proxy = theirs.fileno() if sandbox.network else None
            orders = (launch.command, str(launch.folder), dict(launch.environment), kernel_limits, proxy)
            options = bubblewrap.options(sandbox, private, launch.environment.get("HOME"))
            options += ["--info-fd", str(informant.fileno())]
            arguments = _in_memory(b"".join(os.fsencode(option) + b"\0" for option in options), passed)
            plan = _in_memory(marshal.dumps(orders), passed)
            popen = subprocess.Popen(
                [_bwrap(), "--args", str(arguments), BASE_PYTHON, "-I", "-S", _ENTRY, str(plan)],
                env={name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
                stdin=subprocess.DEVNULL,
                stdout=launch.output,
                stderr=launch.errors,
                pass_fds=[*launch.descriptors, arguments, plan, informant.fileno(), *filter(None, [proxy])],
                start_new_session=True,
            )
            super().__init__(popen)
            stack.callback(super().kill)
            passed.close()
            first = self._first_process(info, stack)
            if sandbox.network:
                self._serve(ours, sandbox.network, stack)
        return first

    def _first_process(self, info: socket.socket, stack: contextlib.ExitStack) -> int:
        try:
            with info.makefile("rb") as told:
                first = os.pidfd_open(json.load(told)["child-pid"])
        except (ValueError, ProcessLookupError):  # It failed to start, or has already ended.
            first = os.pidfd_open(self._popen.pid)

        def end() -> None:
            # The kernel ends a namespace's other processes before its first.
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(first, signal.SIGKILL)
            _is_ready(first, _PROBE_SECONDS)
            os.close(first)
            Process.wait(self, _PROBE_SECONDS)

        stack.callback(end)
        return first

    def _serve(self, channel: socket.socket, network: Network, stack: contextlib.ExitStack) -> None:
        from mutweb_engine.sandbox.proxy import Proxy

        for descriptor in socket.recv_fds(channel, 1, 1, socket.MSG_CMSG_CLOEXEC)[1]:
            proxy = stack.enter_context(Proxy(socket.socket(fileno=descriptor), network))
            self.refused = proxy.refused
            threading.Thread(target=proxy.serve_forever, args=[_LOOK_EVERY_SECONDS], daemon=True).start()
            stack.callback(proxy.shutdown)


@cache
def obstacle() -> str | None:
    """Why there can be no sandbox on this machine; None when there can."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    with tempfile.TemporaryFile() as output:
        try:
            probe = Confined(Sandbox(), Launch(["true"], Path("/"), {}, output, output))
        except OSError as error:
            return f"bubblewrap cannot be run: {error.strerror}"
        status = probe.wait(_PROBE_SECONDS)
        probe.kill()
        return None if status == 0 else f"bubblewrap fails here ({tail(output, 500) or 'it says nothing'})"


def _bwrap() -> str:
    return shutil.which("bwrap") or "bwrap"


def _is_ready(descriptor: int, seconds: float) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


def _in_memory(content: bytes, stack: contextlib.ExitStack) -> int:
    descriptor = os.memfd_create("mutweb")
    stack.callback(os.close, descriptor)
    os.pwrite(descriptor, content, 0)
    return descriptor
