"""A program from the PATH, or else conda-forge's, kept in the user's cache."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
import rattler
from filelock import FileLock


def program(name, version, *, even_if_installed=False):
    if not even_if_installed and (found := shutil.which(name)):
        return found
    cache = platformdirs.user_cache_path("mutweb-tests", ensure_exists=True)
    prefix = cache / f"{name}-{version}"
    with FileLock(cache / f"{name}.lock"):
        if not (prefix / "bin" / name).exists():
            # In a process of its own, since the installer's threads must not outlive it in one that forks.
            command = [sys.executable, "-m", __name__, name, version, prefix]
            subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    return prefix / "bin" / name


async def _install(name, version, prefix):
    system = rattler.VirtualPackage.detect()
    solved = await rattler.solve(["conda-forge"], [f"{name}={version}"], virtual_packages=system)
    # The machine has what it depends on.
    await rattler.install([one for one in solved if one.name.normalized == name], prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(*sys.argv[1:]))
    # The installer's threads can crash an interpreter that is shutting down.
    os._exit(0)
