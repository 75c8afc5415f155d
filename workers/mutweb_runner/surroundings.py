"""A digest of all that tests can load from outside the project: this Python, its packages, and other files.

It goes by content, so that two machines with the same packages agree.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from mutweb_runner.startup import COPY, ORIGINAL, STAGE, STANDARD_LIBRARY, inside

MAX_FILES = 500_000
#: Past this, a file is known by its size and its times.
MAX_READ_BYTES = 500_000_000

_INSTALLERS_NOTES = ("/RECORD", "/uv_cache.json", "/uv_build.json")
_MAY_NAME_FOLDERS = (".pth", "/direct_url.json", "_finder.py", ".egg-link")


class _TooManyFiles(Exception):
    pass


def digest(others: Iterable[str]) -> str | None:
    """`others` are files and folders; of one that ends in a slash, only the names in it count.

    None when there is too much to look at.
    """
    reader = _Reader()
    try:
        for entry in sys.path:
            if not _is_covered(entry):
                reader.add_path_entry(entry)
        # By content alone: one may lie in a folder that has a new name each time.
        found = sorted(_Reader(reader).of(path) for path in others if os.path.exists(path))
    except _TooManyFiles:
        return None
    reader.add(sys.version, sys.implementation.name, os.uname().machine, *found)
    return reader.hash.hexdigest()


def _is_covered(entry: str) -> bool:
    standard = entry in (STANDARD_LIBRARY, os.path.join(STANDARD_LIBRARY, "lib-dynload"))
    return standard or entry == STAGE or inside(os.path.abspath(entry), COPY)


class _Reader:
    def __init__(self, sharing: _Reader | None = None) -> None:
        self.hash = hashlib.sha256()
        self._left: dict[str, int] = (
            sharing._left if sharing else {"files": MAX_FILES, "bytes": MAX_READ_BYTES}
        )

    def add(self, *parts: str) -> None:
        self.hash.update(ascii(parts).encode())

    def of(self, path: str) -> str:
        if path.endswith("/"):
            with contextlib.suppress(OSError):
                self.add(*sorted(os.listdir(path)))
            return self.hash.hexdigest()
        for name, status in self._files(path, sources_only=False):
            self.add(name, self._content(path + name, status))
        return self.hash.hexdigest()

    def add_path_entry(self, entry: str) -> None:
        recorded: dict[str, tuple[str, int]] = {}
        is_installed = entry.endswith("-packages") and os.path.isdir(entry)
        for name in sorted(os.listdir(entry)) if is_installed else ():
            if name.endswith(".dist-info"):
                recorded.update(self._recorded(os.path.join(entry, name)))
        for name, status in self._files(entry, sources_only=not is_installed):
            hashed, installed_at = recorded.get(name, ("", 0))
            if hashed and status.st_mtime_ns <= installed_at and hashed.endswith(f",{status.st_size}"):
                self.hash.update(f"{name},{hashed}\n".encode(errors="replace"))
            elif not name.endswith(_INSTALLERS_NOTES):
                self.add(name, self._content(entry + name, status))

    def _recorded(self, metadata: str) -> dict[str, tuple[str, int]]:
        """The installer's own hash and size of each file, and when it wrote them down."""
        try:
            with open(f"{metadata}/RECORD", encoding="utf-8", errors="replace") as file:
                rows, written_at = file.read().splitlines(), os.fstat(file.fileno()).st_mtime_ns
            if folder := _editable_folder(metadata):
                # Through a finder, its source is on no path entry.
                by_finder = any("editable" in row and ".py," in row for row in rows)
                if by_finder and not inside(os.path.realpath(folder), ORIGINAL):
                    self.add_path_entry(folder)
                return {}
        except (OSError, ValueError, KeyError):
            return {}
        parts = (row.partition(",") for row in rows)
        return {f"/{name}": (rest, written_at) for name, _, rest in parts if not rest.startswith(",")}

    def _content(self, path: str, status: os.stat_result) -> str:
        # The kernel's own files claim to be empty, and some never end.
        if 0 < status.st_size <= self._left["bytes"]:
            self._left["bytes"] -= status.st_size
            try:
                with open(path, "rb") as file:
                    if path.endswith(_MAY_NAME_FOLDERS):
                        return hashlib.sha256(_without_folders(file.read())).hexdigest()
                    content = hashlib.sha256()
                    while block := file.read(1 << 20):
                        content.update(block)
                    return content.hexdigest()
            except OSError:
                pass
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if status.st_size else ""

    def _files(self, root: str, sources_only: bool) -> Iterator[tuple[str, os.stat_result]]:
        """Names start with a slash, or are empty when `root` is a file."""
        if os.path.isfile(root):
            yield "", os.stat(root)
        waiting, seen = [root], set()
        while waiting:
            try:
                with os.scandir(waiting.pop()) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
                self._left["files"] -= len(entries)
                if self._left["files"] < 0:
                    raise _TooManyFiles
                for entry in entries:
                    if entry.is_file():
                        if not (sources_only and entry.name.startswith(".")):
                            yield entry.path[len(root) :], entry.stat()
                    elif entry.is_dir() and entry.name != "__pycache__":
                        if entry.is_symlink():
                            if (real := os.path.realpath(entry.path)) in seen:
                                continue
                            seen.add(real)
                        if not sources_only or _may_be_imported(entry):
                            waiting.append(entry.path)
            except OSError:
                continue


def _may_be_imported(folder: os.DirEntry[str]) -> bool:
    named = folder.name.isidentifier() or folder.name.endswith("-info")
    is_environment = folder.name == "node_modules" or os.path.exists(f"{folder.path}/pyvenv.cfg")
    return named and not is_environment and folder.path not in (ORIGINAL, os.path.dirname(STAGE))


def _editable_folder(metadata: str) -> str | None:
    if not os.path.exists(f"{metadata}/direct_url.json"):
        return None
    with open(f"{metadata}/direct_url.json", "rb") as file:
        origin = json.load(file)
    return unquote(urlsplit(origin["url"]).path) if origin.get("dir_info", {}).get("editable") else None


def _without_folders(content: bytes) -> bytes:
    for folder in [*(entry for entry in sys.path if entry.endswith("-packages")), ORIGINAL]:
        content = content.replace(os.fsencode(folder), b"")
    return content
