"""A whole-project run by folder, by file and by owner."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Q

from mutweb.projects.models import Project
from mutweb.scores import history
from mutweb.scores.measures import Tally
from mutweb.scores.models import Breakdown, Summary

#: No owner's name can be this, since each holds an @.
UNOWNED = "none"


@dataclass(frozen=True)
class Entry:
    kind: Literal["folder", "file", "owner"]
    name: str
    #: From the repository's root, or the owner's name.
    path: str
    files: int
    tally: Tally
    #: Of its test strength since the scored commit before. None where either was sampled or not measured.
    change: float | None
    owners: list[str]


ORDERS: dict[str, Callable[[Entry], Any]] = {
    "name": lambda entry: (entry.kind == "file", entry.name.casefold()),
    "strength": lambda entry: (entry.tally.test_strength is None, entry.tally.test_strength, entry.name),
    "survived": lambda entry: (-entry.tally.survived, entry.name),
    "uncovered": lambda entry: (-entry.tally.uncovered, entry.name),
}


def summary_to_browse(project: Project, run_id: int | None) -> Summary | None:
    """The latest, unless one is asked for."""
    found = history.scored() if run_id is None else Summary.objects.filter(whole=True, run=run_id)
    return found.filter(project=project).select_related("run__breakdown").first()


class Tree:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.breakdown = summary.run.breakdown
        earlier = Q(moment__lt=summary.moment) | Q(moment=summary.moment, run__lt=summary.pk)
        before = history.scored().filter(earlier, project=summary.project_id)
        if summary.run.head_commit:
            before = before.exclude(run__head_commit=summary.run.head_commit)
        self._before = Breakdown.objects.filter(run__in=before.values("pk")[:1]).first() or Breakdown()

    def children(self, folder: str, owner: str = "", search: str = "", order: str = "name") -> list[Entry]:
        """With `search`, the files at any depth whose paths hold it."""
        prefix = f"{folder}/" if folder else ""

        def child(path: str, owners: list[str]) -> list[str]:
            if not (path.startswith(prefix) and _is_owned(owners, owner)):
                return []
            if search:
                return [path] if search.casefold() in path.casefold() else []
            return [prefix + path[len(prefix) :].partition("/")[0]]

        entries = self._entries(
            child, lambda path: "file" if path in self.breakdown.files else "folder", prefix
        )
        return sorted(entries, key=ORDERS[order])

    def whole(self, place: str, owner: str = "") -> Entry | None:
        """A file, or a folder with all that is under it."""

        def within(path: str, owners: list[str]) -> list[str]:
            is_inside = not place or path == place or path.startswith(f"{place}/")
            return [place] if is_inside and _is_owned(owners, owner) else []

        found = self._entries(within, lambda path: "file" if path in self.breakdown.files else "folder")
        return found[0] if found else None

    def owners(self) -> list[Entry]:
        """By name alone: an owner can be a person, and people are not ranked."""
        entries = self._entries(lambda _, owners: owners or [UNOWNED], lambda _: "owner")
        return sorted(entries, key=lambda entry: (entry.name == UNOWNED, entry.name.casefold()))

    def _entries(
        self,
        groups_of: Callable[[str, list[str]], Iterable[str]],
        kind_of: Callable[[str], Literal["folder", "file", "owner"]],
        prefix: str = "",
    ) -> list[Entry]:
        def grouped(breakdown: Breakdown) -> Mapping[str, list[str]]:
            found = defaultdict(list)
            for path in breakdown.files:
                for group in groups_of(path, breakdown.owners.get(path, [])):
                    found[group].append(path)
            return found

        earlier, entries = grouped(self._before), []
        for group, paths in grouped(self.breakdown).items():
            tally = Tally.total(self.breakdown.files[path] for path in paths)
            before = Tally.total(self._before.files[path] for path in earlier.get(group, ()))
            owners = {owner for path in paths for owner in self.breakdown.owners.get(path, ())}
            name, change = group.removeprefix(prefix), _change(before, tally)
            entries.append(
                Entry(
                    kind_of(group), name, group, len(paths), tally, change, sorted(owners, key=str.casefold)
                )
            )
        return entries


def _is_owned(owners: list[str], wanted: str) -> bool:
    return not wanted or wanted.casefold() in [each.casefold() for each in owners or [UNOWNED]]


def _change(before: Tally, after: Tally) -> float | None:
    if before.test_strength is None or after.test_strength is None or before.skipped or after.skipped:
        return None
    return after.test_strength - before.test_strength
