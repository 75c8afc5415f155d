"""What votes and earlier runs tell a run. None of it changes a verdict or a score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mutweb_contract.findings import Finding


@dataclass(frozen=True)
class Mute:
    """Hides the comments that match all of its given parts."""

    operator: str | None = None
    context: str | None = None
    callee: str | None = None

    def matches(self, finding: "Finding | Mute") -> bool:
        """Given another mute, whether this one hides all that it does."""
        return all(wanted in (None, getattr(finding, part)) for part, wanted in vars(self).items())

    def __str__(self) -> str:
        parts = [
            f"{self.operator} mutants" if self.operator else "mutants",
            f"in the context {self.context}" if self.context else "",
            f"in calls of {self.callee}" if self.callee else "",
        ]
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class Steering:
    #: Ids of the findings that were commented on after earlier pushes to this change.
    shown_before: frozenset[str] = frozenset()
    #: The `gap`, or else the id, of each finding that was voted Not useful.
    rejected: frozenset[str] = frozenset()
    mutes: Sequence[Mute] = ()
    #: Gives each mutant's chance of surviving, from findings that have `features` and no verdict yet.
    predict: Callable[[Sequence[Finding]], Sequence[float]] | None = None


def weight_key(operator: str, context: str | None) -> str:
    return f"{operator}/{context}" if context else operator


def weight_of(weights: Mapping[str, float], operator: str, context: str | None) -> float:
    return weights.get(weight_key(operator, context), weights.get(operator, 1.0))
