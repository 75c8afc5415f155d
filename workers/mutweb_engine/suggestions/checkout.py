"""What every checkout of the project has. A suggested test may rely on that, and quote it."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import PurePosixPath

from mutweb_engine.project import Project
from mutweb_engine.sandbox import files


class Checkout:
    def __init__(self, project: Project, tests: Collection[str]) -> None:
        self._root = project.root
        self._tracked = set(project.repository.tracked_files() if project.repository else ())
        entries: dict[str, set[str]] = defaultdict(set)
        for file in map(PurePosixPath, self._tracked):
            for path in (file, *file.parents[:-1]):
                entries[str(path.parent)].add(path.name)
        # A new test goes beside the others.
        growing = {".", *(str(PurePosixPath(each).parent) for each in tests)}
        #: Folders in which the work tree has just what git does, each with whether it holds code.
        self.folders: dict[str, bool] = {}
        for folder in entries.keys() - growing:
            with suppress(OSError):
                if set(os.listdir(self._root / folder)) - {"__pycache__"} == entries[folder]:
                    self.folders[folder] = any(name.endswith(".py") for name in entries[folder])

    def has(self, path: str) -> bool:
        return path in self._tracked

    def start_of(self, path: str, most_bytes: int) -> bytes:
        """Nothing for a file that git does not have, which may hold a secret."""
        return files.read(self._root, path, most_bytes) if self.has(path) else b""
