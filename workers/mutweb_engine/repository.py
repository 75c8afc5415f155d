"""Asks git what a work tree holds and which of its lines changed. Writes nothing."""

import os
import re
import subprocess
from pathlib import Path

from mutweb_engine.errors import CouldNotMeasure, UsageError

#: In the order in which GitHub looks, then GitLab's own place.
CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_PLAIN_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames")


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, directory: Path) -> "Repository | None":
        """The repository that a folder is part of. One that merely lies inside another is part of none."""
        answer = _git(directory, "rev-parse", "--show-toplevel")
        if b"dubious ownership" in answer.stderr:
            raise UsageError(
                f"git does not trust {directory}, which belongs to another user.",
                "Run as its owner, or add it to git's safe.directory setting.",
            )
        if answer.returncode:
            return None
        root = Path(os.fsdecode(answer.stdout.removesuffix(b"\n"))).resolve()
        return cls(root) if root == directory or _git(directory, "ls-files").stdout else None

    def files(self) -> list[str]:
        return self._names("ls-files", "--cached", "--others", "--exclude-standard")

    def tracked_files(self) -> list[str]:
        return self._names("ls-files", "--cached")

    def default_base(self) -> str | None:
        candidates = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
        return next(filter(self._commit, candidates), None)

    def head(self) -> dict[str, str]:
        """The commit, its time and subject, and the branch, as far as there are any."""
        shown = _git(self.root, "log", "-1", "--no-show-signature", "--format=%H%n%cI%n%s").stdout
        found = dict(
            zip(("commit", "committed_at", "title"), shown.decode(errors="replace").split("\n"), strict=False)
        )
        found["branch"] = _git(self.root, "branch", "--show-current").stdout.decode(errors="replace").strip()
        return {name: value for name, value in found.items() if value}

    def merge_base(self, ref: str) -> str:
        commit = self._commit(ref)
        if not commit:
            raise UsageError(
                f"There is no branch, tag or commit {ref!r} in {self.root}.",
                "Check its spelling, or fetch it with `git fetch`.",
            )
        answer = _git(self.root, "merge-base", commit, "HEAD")
        if answer.returncode:
            raise UsageError(
                f"{ref!r} and HEAD share no history.",
                "In a shallow clone run `git fetch --unshallow`; otherwise choose another base.",
            )
        return answer.stdout.decode().strip()

    def changes(self, commit: str) -> dict[str, str | None]:
        """Each path that differs from a commit, uncommitted ones too, with its path there if it had one."""
        changes: dict[str, str | None] = dict.fromkeys(
            self._names("ls-files", "--others", "--exclude-standard")
        )
        fields = iter(self._names(*_PLAIN_DIFF, "--name-status", commit))
        for status in fields:
            former = next(fields)
            changes[next(fields) if status[0] in "RC" else former] = None if status[0] in "AC" else former
        # git sees a move that was never staged as a deletion and an unrelated new file.
        sources = [path for path in changes if path.endswith(".py")]
        deleted = {self._blob(commit, path): path for path in sources if not (self.root / path).exists()}
        for path in sources:
            if deleted and changes[path] is None:
                changes[path] = deleted.get(_git(self.root, "hash-object", "--", path).stdout)
        return changes

    def changed_lines(self, commit: str, path: str, former: str | None) -> set[int]:
        content = (self.root / path).read_bytes()
        # git ends lines at "\n" only, and Python at a lone "\r" as well.
        starts = [1]
        for line in content.split(b"\n"):
            starts.append(starts[-1] + len((line + b"\n").splitlines()))
        if former is None:
            return set(range(1, starts[-1]))
        options = ("--text", "--unified=0", "--inter-hunk-context=0", "--ignore-cr-at-eol")
        patch = self._output(*_PLAIN_DIFF, *options, commit, "--", former, path)
        hunks = [(int(first), int(count or 1)) for first, count in _HUNK.findall(patch)]
        return {
            line
            for first, count in hunks
            if count
            for line in range(starts[first - 1], starts[first - 1 + count])
        }

    def plain_files(self, commit: str) -> dict[str, tuple[str, int]]:
        """Each one's blob and size."""
        entries = (each.partition("\t") for each in self._names("ls-tree", "-r", "--long", commit))
        fields = {path: about.split() for about, _, path in entries if about.startswith("100")}
        return {path: (blob, int(size)) for path, (_, _, blob, size) in fields.items()}

    def write_blob(self, blob: str, destination: Path) -> None:
        with destination.open("xb") as file:
            subprocess.run(["git", "cat-file", "blob", blob], cwd=self.root, stdout=file, check=False)

    def _blob(self, commit: str, path: str) -> bytes:
        return _git(self.root, "rev-parse", f"{commit}:{path}").stdout

    def _commit(self, ref: str) -> str:
        arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return _git(self.root, *arguments).stdout.decode().strip()

    def _names(self, command: str, *arguments: str) -> list[str]:
        return [os.fsdecode(name) for name in self._output(command, "-z", *arguments).split(b"\0") if name]

    def _output(self, *arguments: str) -> bytes:
        answer = _git(self.root, *arguments)
        if answer.returncode:
            said = answer.stderr.decode(errors="replace")
            raise CouldNotMeasure(f"`git {arguments[0]}` failed.", "Repair the repository.", said)
        return answer.stdout


def _git(directory: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    settings = ["--no-optional-locks", "--literal-pathspecs"]
    try:
        return subprocess.run(["git", *settings, *arguments], cwd=directory, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise CouldNotMeasure("git is not installed.", "Install git.") from error
