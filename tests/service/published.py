"""Other projects' published files, such as schemas, fetched once into the user's cache."""

import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import quote

import platformdirs
from filelock import FileLock

from tests.service.servers import program


@cache
def npm_file(package, version, path):
    folder = platformdirs.user_cache_path("mutweb-tests", ensure_exists=True)
    file = folder / quote(f"{package}@{version}/{path}", safe="")
    with FileLock(f"{file}.lock"), tempfile.TemporaryDirectory() as scratch:
        if not file.exists():
            fetch = [program("npm", "npm"), "pack", "--silent", f"{package}@{version}"]
            subprocess.run(fetch, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            with tarfile.open(next(Path(scratch).iterdir())) as archive:
                file.write_bytes(archive.extractfile(f"package/{path}").read())
    return file.read_text(encoding="utf-8")
