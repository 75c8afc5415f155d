"""What every format is written from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mutweb_contract.findings import Finding
from mutweb_contract.report import Note
from mutweb_engine.source import NEWLINE, Source, Unreadable


@dataclass(frozen=True)
class Document:
    title: str
    findings: Sequence[Finding]
    scores: Mapping[str, float | None]
    notes: Sequence[Note] = ()
    #: Whole files by path, as far as they are known.
    sources: Mapping[str, str] = field(default_factory=dict)
    #: None for a whole project.
    base: str | None = None
    commit: str | None = None

    @cached_property
    def by_path(self) -> dict[str, list[Finding]]:
        """In reading order. Findings with no place are under the empty path."""
        grouped = defaultdict(list)
        for finding in sorted(self.findings, key=lambda each: (each.path or "", each.line or 0)):
            grouped[finding.path or ""].append(finding)
        return dict(grouped)

    def lines(self, path: str) -> list[str]:
        """A file's lines. Mutants supply their own, so they are right even where the source is unknown."""
        lines = source_lines(self.sources.get(path, ""))
        for finding in self.by_path[path]:
            if finding.line and finding.original is not None:
                own = finding.original.split("\n")
                lines += [""] * (finding.line - 1 - len(lines))
                lines[finding.line - 1 : finding.line - 1 + len(own)] = own
        return lines


def sources_in(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Only Python files and CODEOWNERS, within the folder: a report names the paths, and may be anyone's."""
    found = {}
    for path in paths:
        with suppress(OSError, ValueError, Unreadable):
            file = (root / path).resolve()
            if (
                (file.suffix == ".py" or file.name == "CODEOWNERS")
                and file.is_relative_to(root.resolve())
                and file.is_file()
            ):
                found[path] = Source(path, file.read_bytes()).text
    return found


def source_lines(source: str) -> list[str]:
    return NEWLINE.split(source.removeprefix("\ufeff"))
