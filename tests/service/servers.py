"""Real Postgres and Redis, on free loopback ports, for as long as a test needs them."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg2
import redis as redis_client

PATIENCE_SECONDS = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, ignoring=()):
    """The first true value of `condition()`. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except ignoring:
            pass
        time.sleep(0.1)
    raise TimeoutError(f"Gave up waiting for {what}.")


def program(name, package):
    debian_folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(name, path=os.pathsep.join([*debian_folders, os.environ["PATH"]])):
        return found
    raise FileNotFoundError(f"{name} is not installed. Install the package {package}.")


class Restartable(ExitStack):
    def __init__(self, command, answers, ignoring, **options):
        super().__init__()
        self._command, self._answers, self._ignoring, self._options = command, answers, ignoring, options

    def __enter__(self):
        process = self.enter_context(running(self._command, **self._options))
        wait_for(lambda: alive(process) and self._answers(), self._command[0], self._ignoring)
        return self

    @contextmanager
    def stopped(self):
        self.close()
        yield
        self.__enter__()


@dataclass
class Postgres:
    port: int
    password: str
    process: Restartable | None = None

    def url(self, database="postgres"):
        return f"postgres://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"mutweb_{secrets.token_hex(4)}"
        with closing(psycopg2.connect(self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def postgres(command=("postgres",)):
    server = Postgres(free_port(), secrets.token_hex())
    # Postgres refuses to run as root, and its own user cannot enter pytest's temporary folders.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="mutweb-postgres-") as folder:
        Path(folder, "password").write_text(server.password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        create = "-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        initdb = [program("initdb", "postgresql"), *create.split()]
        subprocess.run(initdb, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        start = f"-D data -h 127.0.0.1 -p {server.port} -k {folder} -F -c log_min_messages=panic"
        server.process = Restartable(
            [program(command[0], "postgresql"), *command[1:], *start.split()],
            lambda: psycopg2.connect(server.url()).close() is None,
            psycopg2.OperationalError,
            cwd=folder,
            user=user,
        )
        with server.process:
            yield server


@contextmanager
def redis():
    with redis_server() as server:
        yield server.url


def redis_server(command=("redis-server", "--save", ""), password=""):
    port = free_port()
    url = f"redis://{password and f':{password}@'}127.0.0.1:{port}/0"
    command = [program(command[0], "redis-server"), *command[1:], "--bind", "127.0.0.1", "--port", str(port)]
    server = Restartable(command, redis_client.from_url(url, retry=None).ping, redis_client.ConnectionError)
    server.url, server.port = url, port
    return server


def alive(process):
    assert process.poll() is None, f"{process.args[0]} ended with status {process.returncode}."
    return True


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            # Gitea can hang on its way out.
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
