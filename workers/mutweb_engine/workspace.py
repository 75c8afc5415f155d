"""Scratch copies of the project. Tested code runs only in these, so the user's work tree stays as it was."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.project import Project, is_left_out

MAX_FILES = 500_000
MAX_BYTES = 4_000_000_000

_Listing = dict[str, tuple[int, ...]]


def take_snapshot(project: Project, snapshot: Path, scratch: Path) -> None:
    """Ignored files are copied too: tests may need a generated module or a compiled extension."""
    linked = {os.path.normpath(project.directory / path) for path in project.settings.link}
    files = size = 0
    for folder, folders, names in os.walk(project.root):
        target = snapshot / os.path.relpath(folder, project.root)
        target.mkdir(parents=True)
        entered = []
        for name in folders + names:
            source = os.path.join(folder, name)
            status = os.lstat(source)
            if is_left_out(source) or Path(source) == scratch:
                continue
            if source in linked:
                (target / name).symlink_to(source)
            elif stat.S_ISLNK(status.st_mode):
                (target / name).symlink_to(_relinked(source, project.root))
            elif stat.S_ISDIR(status.st_mode):
                entered.append(name)
            elif stat.S_ISREG(status.st_mode) and os.access(source, os.R_OK):
                files, size = files + 1, size + status.st_size
                if files > MAX_FILES or size > MAX_BYTES:
                    raise CouldNotMeasure(
                        f"{project.root} holds more than {MAX_FILES:,} files or {MAX_BYTES / 1e9:g} GB.",
                        'Keep data folders from being copied with link = ["data"] in [tool.mutweb].',
                    )
                shutil.copy2(source, target / name)
        folders[:] = entered


def _relinked(link: str, root: Path) -> str:
    """A link into the project must lead into the copy; one that leaves it must still arrive."""
    destination = Path(link).resolve()
    if destination.is_relative_to(root):
        return os.path.relpath(destination, os.path.dirname(link))
    return str(destination)


class Workspace:
    """One runner's copy and temporary folder, put back as they were after every trial."""

    def __init__(self, snapshot: Path, folder: Path) -> None:
        self._snapshot = snapshot
        self._watched = folder / "w"
        self._kept = folder / "kept"
        self.copy = self._watched / snapshot.name
        self.temporary = self._watched / ".tmp"
        self.scratch = folder / "scratch"
        shutil.copytree(snapshot, self.copy, symlinks=True)
        self.temporary.mkdir()
        self.scratch.mkdir()
        self._expected = self._list()
        self._versions = 0

    def keep_changes(self) -> None:
        """What collection wrote becomes part of the state to put back."""
        found = self._list()
        for name, signature in found.items():
            if signature != self._expected.get(name) and not stat.S_ISDIR(signature[0]):
                (self._kept / name).parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(OSError):  # A socket or a pipe cannot be copied.
                    shutil.copy2(self._watched / name, self._kept / name, follow_symlinks=False)
        self._expected = found

    @contextlib.contextmanager
    def replaced(self, path: str, content: bytes) -> Iterator[None]:
        """Puts a mutant on disk. The original waits outside, so that putting it back is one rename."""
        file = f"{self.copy}/{path}"
        original = os.stat(file)
        self._versions += 1
        aside = f"{self._kept}-{self._versions}"
        os.rename(file, aside)
        try:
            with open(file, "xb", buffering=0) as mutated:
                mutated.write(content)
                os.fchmod(mutated.fileno(), original.st_mode)
            # Caches of compiled code go by the second of the last change, so no two versions may share one.
            os.utime(file, (original.st_atime, original.st_mtime + self._versions))
            yield
        finally:
            # If the trial removed the folder, `restore` rebuilds it.
            with contextlib.suppress(OSError):
                os.unlink(file)
                os.rename(aside, file)

    def restore(self) -> bool:
        """Undoes every change, and says whether there was any."""
        found = self._list()
        if found == self._expected:
            return False
        for name in sorted(found.keys() | self._expected):
            if found.get(name) != self._expected.get(name):
                self._put_back(name, found.get(name), self._expected.get(name))
        return True

    def _put_back(self, name: str, found: tuple[int, ...] | None, expected: tuple[int, ...] | None) -> None:
        path = self._watched / name
        # A file is overwritten where it lies, in case the runner holds it open.
        same_kind = found and expected and stat.S_IFMT(found[0]) == stat.S_IFMT(expected[0])
        if found and (not same_kind or stat.S_ISLNK(found[0]) or not os.access(path, os.W_OK)):
            if stat.S_ISDIR(found[0]):
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
        if expected and stat.S_ISDIR(expected[0]):
            path.mkdir(exist_ok=True)
            path.chmod(stat.S_IMODE(expected[0]))
        elif expected:
            for origin in (self._kept / name, self._snapshot.parent / name):
                if os.path.lexists(origin):
                    shutil.copy2(origin, path, follow_symlinks=False)
                    break

    def _list(self) -> _Listing:
        listing: _Listing = {}
        root = str(self._watched)
        folders = [""]
        for folder in folders:
            with contextlib.suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
                for entry in entries:
                    if entry.name != "__pycache__":
                        name, status = folder + entry.name, entry.stat(follow_symlinks=False)
                        if stat.S_ISDIR(status.st_mode):
                            listing[name] = (status.st_mode,)
                            folders.append(f"{name}/")
                        else:
                            listing[name] = (status.st_mode, status.st_size, status.st_mtime_ns)
        return listing
