"""The lines that a run's change adds."""

from functools import cached_property

from unidiff.patch import PatchSet

from mutweb.runs.models import Run, RunFile, StoredFinding
from mutweb_engine.suppression.pragmas import PRAGMA_COMMENT


class Change:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._added: dict[str, dict[int, str]] = {}

    @cached_property
    def files(self) -> dict[str, RunFile]:
        return {file.path: file for file in self._run.files.defer("source")}

    def holds(self, finding: StoredFinding) -> bool:
        """Whether it sits on an added line. Gitea would accept a comment anywhere, and show it nowhere."""
        file = self.files.get(finding.path)
        if file is None or finding.comment_line is None:
            return False
        # A file that was too large to store has no hunks, and then the engine's word is all there is.
        return finding.comment_line in self._added_to(file) if file.hunks else file.added > 0

    def pragmas(self) -> list[tuple[str, int, str]]:
        """The path, the line and the comment of each that it adds."""
        return [
            (path, number, text[found.start() :].strip())
            for path, file in sorted(self.files.items())
            if path.endswith(".py") and "pragma" in file.hunks.lower()
            for number, text in self._added_to(file).items()
            if (found := PRAGMA_COMMENT.search(text))
        ]

    def _added_to(self, file: RunFile) -> dict[int, str]:
        if file.path not in self._added:
            lines = (line for hunk in PatchSet(f"--- old\n+++ new\n{file.hunks}")[0] for line in hunk)
            self._added[file.path] = {line.target_line_no or 0: line.value for line in lines if line.is_added}
        return self._added[file.path]
