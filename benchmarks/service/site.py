"""The service as real processes, on the Postgres of DATABASE_URL and a Redis of its own."""

import os
import re
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx

from benchmarks.subjects import MUTWEB, project_python


def until(condition: Callable[[], object], pause: float = 0.25) -> None:
    while not condition():
        time.sleep(pause)


def memory_mb(process: subprocess.Popen[bytes], kind: str = "VmRSS") -> float:
    found = re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


class Site(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, token, (web, broker) = folder, secrets.token_hex(), _free_ports()
        self._environment = os.environ | {
            "MUTWEB_DATA_DIR": str(folder / "data"),
            "MUTWEB_ADMIN_TOKEN": token,
            "REDIS_URL": f"redis://127.0.0.1:{broker}/0",
        }
        self._start(
            ["redis-server", "--bind", "127.0.0.1", "--port", broker, "--save", ""], "Ready to accept"
        )
        self.server = self._start([MUTWEB, "serve", "--no-worker", "--port", web], "is serving")
        self._api = httpx.Client(base_url=f"http://127.0.0.1:{web}/api/v1/", timeout=60, trust_env=False)
        self._api.headers["Authorization"] = f"Bearer {token}"
        self.team = self.call("teams/", name="Team")["id"]

    def worker(self, under: Sequence[str] = ()) -> subprocess.Popen[bytes]:
        return self._start([*under, MUTWEB, "worker"], "worker is ready")

    def call(self, route: str, **body: object) -> Any:
        answer = self._api.post(route, json=body) if body else self._api.get(route)
        assert answer.is_success, answer.text
        return answer.json()

    def project(self, repository: Path | str, **more: object) -> Any:
        fields = {
            "name": secrets.token_hex(4),
            "repository": str(repository),
            "python": str(project_python()),
        }
        return self.call("projects/", team=self.team, **fields, **more)

    def submit(self, project: int, **refs: str) -> str:
        return f"runs/{self.call(f'projects/{project}/runs/', **refs)['id']}/"

    def finished(self, run: str) -> Any:
        until(lambda: self.call(run)["finished_at"], 0.5)
        assert self.call(run)["state"] == "done", self.call(run)["error"]
        return self.call(run)

    def _start(self, command: list[str], sign: str) -> subprocess.Popen[bytes]:
        log = self.folder / f"{secrets.token_hex(4)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(command, env=self._environment, stdout=output, stderr=output)
        self.callback(stop, process)
        until(lambda: sign in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return process


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    process.wait()


def _free_ports() -> tuple[str, str]:
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return str(one.getsockname()[1]), str(other.getsockname()[1])
