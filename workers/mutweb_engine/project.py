"""Works out what a request is about: the folder, its settings, its change and its source files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from mutweb_engine.errors import UsageError
from mutweb_engine.repository import Repository
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings, load_settings

_NEVER_COPIED = {
    *(".git", ".hg", ".tox", ".nox", "node_modules", "__pycache__"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
}
_TESTS = GitIgnoreSpec.from_lines(["tests/", "test/", "test_*.py", "*_test.py", "tests.py", "conftest.py"])
_TOOLING = GitIgnoreSpec.from_lines(
    [
        *(".*", "/setup.py", "/noxfile.py", "/docs/", "/doc/", "/build/", "/dist/"),
        *("unittests/", "unit_tests/", "integration_tests/", "functional_tests/"),
    ]
)


def is_left_out(folder: str) -> bool:
    """Caches, history and virtual environments are no part of a project."""
    markers = ("pyvenv.cfg", "conda-meta")
    return os.path.basename(folder) in _NEVER_COPIED or any(os.path.exists(f"{folder}/{m}") for m in markers)


@dataclass(frozen=True)
class Project:
    #: The repository's root, or the folder itself when it is in none. Paths are relative to this.
    root: Path
    #: Where pyproject.toml is and the tests are run.
    directory: Path
    settings: Settings
    repository: Repository | None
    #: The merge base, and each path that differs from it with its former path; None for a whole project.
    base: str | None
    changes: dict[str, str | None]
    only: Sequence[str]
    #: The settings are another commit's, so they may name files that are gone.
    inherits_settings: bool = False

    @classmethod
    def of(cls, request: RunRequest) -> "Project":
        directory = request.directory.resolve()
        if not directory.is_dir():
            raise UsageError(f"{request.directory} is not a folder.", "Name the project's folder.")
        settings = request.settings or load_settings(directory)
        repository = Repository.around(directory)
        base, changes = None, {}
        if request.base is not None:
            if repository is None:
                raise UsageError(
                    f"{directory} is not a git repository, so there is nothing to compare with.",
                    "Use --all to mutate everything in it.",
                )
            base = repository.merge_base(request.base)
            changes = repository.changes(base)
        root = repository.root if repository else directory
        only = [_within(root, directory, path) for path in request.only]
        return cls(
            root, directory, settings, repository, base, changes, only, bool(base and request.settings)
        )

    @property
    def subfolder(self) -> Path:
        return self.directory.relative_to(self.root)

    @property
    def linked(self) -> list[str]:
        """What is linked to and not copied, from the root."""
        return [os.path.normpath(self.subfolder / path) for path in self.settings.link]

    def sources(self) -> list[str]:
        """The files to mutate."""
        return [path for path in self.mutable_files() if self.base is None or path in self.changes]

    def mutable_files(self) -> list[str]:
        """Changed or not."""
        files = [path for path in self._files() if path.endswith(".py") and self._is_plain_file(path)]
        for pattern in self.settings.paths:
            if not (self.inherits_settings or self.matching([pattern], files)):
                raise UsageError(
                    f"`paths` in [tool.mutweb] names {pattern!r}, which matches no Python file.",
                    "Correct or remove it. Paths start at the folder of pyproject.toml.",
                )
        local = {Path(path).relative_to(self.subfolder).as_posix(): path for path in files}
        files = [path for name, path in local.items() if not _TESTS.match_file(name)]
        if self.settings.paths:
            files = self.matching(self.settings.paths, files)
        else:
            files = sorted(set(files) - {path for name, path in local.items() if _TOOLING.match_file(name)})
        excluded = set(self.matching(self.settings.exclude, files))
        # A mutant there would be written to the original.
        excluded.update(path for path in files for link in self.linked if Path(path).is_relative_to(link))
        return [path for path in sorted(files) if path not in excluded and self.is_selected(path)]

    def files_ending(self, endings: tuple[str, ...]) -> list[str]:
        return sorted(path for path in self._files() if path.lower().endswith(endings))

    def is_selected(self, path: str) -> bool:
        return any(Path(path).is_relative_to(part) for part in self.only or [str(self.subfolder)])

    def changed_lines(self, path: str) -> set[int] | None:
        """None when the whole project is taken."""
        if self.repository is None or self.base is None:
            return None
        if path not in self.changes:
            return set()
        return self.repository.changed_lines(self.base, path, self.changes[path])

    def matching(self, patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
        """Those paths that a setting names. Its patterns are as in .gitignore."""
        spec = GitIgnoreSpec.from_lines(map(_as_pattern, patterns))
        inside = (path for path in paths if Path(path).is_relative_to(self.subfolder))
        return [path for path in inside if spec.match_file(Path(path).relative_to(self.subfolder))]

    def _files(self) -> Iterator[str]:
        listed = set(self.repository.files()) if self.repository else None
        for folder, folders, files in os.walk(self.directory):
            folders[:] = [name for name in folders if not is_left_out(os.path.join(folder, name))]
            paths = (os.path.relpath(os.path.join(folder, name), self.root) for name in files)
            yield from (path for path in paths if listed is None or path in listed)

    def _is_plain_file(self, path: str) -> bool:
        return (self.root / path).is_file() and not (self.root / path).is_symlink()


def _within(root: Path, directory: Path, path: str) -> str:
    for start in (directory, root, Path.cwd()):
        candidate = (start / path).resolve()
        if candidate.exists() and candidate.is_relative_to(directory):
            return candidate.relative_to(root).as_posix()
    raise UsageError(f"--only names {path!r}, which is not in {directory}.", "Give a file or folder in it.")


def _as_pattern(path: str) -> str:
    """People also write `./src`, `.` and `src\\shop`."""
    path = path.strip().replace("\\", "/")
    return "*" if path in (".", "./") else path[1:] if path.startswith("./") else path
