"""One release as a change, for packages that seldom have two releases whose tests pass."""

from pathlib import Path
from random import Random

from benchmarks.changes import Change
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings

#: Stands for the earlier version.
BASE = "less"
_LINES = 200


class Sample(Change):
    """Adds a seeded sample of a release's lines."""

    def _unpack(self, version: str) -> Path:
        folder = super()._unpack(self.later)
        if version == BASE:
            paths = sorted(Project.of(RunRequest(folder, settings=Settings())).mutable_files())
            files = {path: (folder / path).read_bytes().splitlines(keepends=True) for path in paths}
            places = [(path, at) for path in paths for at, line in enumerate(files[path]) if line.strip()]
            for path, at in Random(0).sample(places, min(len(places), _LINES)):
                files[path][at] = b"#\n"
            for path, lines in files.items():
                (folder / path).write_bytes(b"".join(lines))
        return folder
