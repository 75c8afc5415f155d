"""A real Gitea on a loopback port: the one on the PATH, or else conda-forge's, kept in the user's cache."""

import asyncio
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import rattler
import requests
from filelock import FileLock

from tests.service.servers import alive, free_port, running, wait_for

VERSION = "1.25.5"
_SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Fatal
"""


def executable():
    if found := shutil.which("gitea"):
        return found
    cache = platformdirs.user_cache_path("mutweb-tests", ensure_exists=True)
    prefix = cache / f"gitea-{VERSION}"
    with FileLock(cache / "gitea.lock"):
        if not (prefix / "bin/gitea").exists():
            # In a process of its own, since the installer's threads must not outlive it in one that forks.
            subprocess.run(
                [sys.executable, "-m", __name__, prefix], check=True, cwd=Path(__file__).parents[3]
            )
    return prefix / "bin/gitea"


async def _install(prefix):
    system = rattler.VirtualPackage.detect()
    solved = await rattler.solve(["conda-forge"], [f"gitea={VERSION}"], virtual_packages=system)
    # The rest is git and what git needs, which the machine has.
    await rattler.install(
        [one for one in solved if one.name.normalized == "gitea"], prefix, show_progress=False
    )


class Gitea:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.password = secrets.token_hex()

    def call(self, user, method, route, **body):
        url, auth = f"{self.url}/api/v1/{route}", (user, self.password)
        answer = requests.request(method, url, json=body or None, auth=auth)
        assert answer.ok, answer.text
        return answer.json() if answer.content else None

    def add_user(self, name):
        fields = {"email": f"{name}@example.com", "password": self.password, "must_change_password": False}
        self.call("owner", "POST", "admin/users", username=name, **fields)

    def remote(self, user, repository):
        return self.url.replace("://", f"://{user}:{self.password}@") + f"/{repository}.git"


@contextmanager
def gitea():
    """Its administrator is `owner`."""
    server = Gitea(port := free_port())
    # Gitea refuses to run as root, and another user can enter neither root's cache nor pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="mutweb-gitea-", ignore_cleanup_errors=True) as folder:
        settings = Path(folder, "app.ini")
        settings.write_text(_SETTINGS.format(port=port))
        command = [shutil.copy(executable(), folder), "--work-path", folder, "--config", settings]
        if user:
            shutil.chown(folder, user)
            shutil.chown(settings, user)
        options = {"cwd": folder, "user": user, "env": {"HOME": folder, "PATH": os.environ["PATH"]}}
        owner = f"--username owner --password {server.password} --email owner@example.com --admin"
        for step in ("migrate", f"admin user create {owner} --must-change-password=false"):
            subprocess.run([*command, *step.split()], check=True, stdout=subprocess.DEVNULL, **options)
        with running([*command, "web"], **options) as process:
            health = f"{server.url}/api/healthz"
            wait_for(lambda: alive(process) and requests.get(health).ok, "Gitea", requests.ConnectionError)
            yield server


if __name__ == "__main__":
    asyncio.run(_install(sys.argv[1]))
