"""A made-up project whose reviewers vote on what mutweb's real estimate and selection show them."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from mutweb.review.estimate import EXPLORATION, HALF_LIFE_DAYS, Estimate, Signal
from mutweb_contract.findings import Finding, Status
from mutweb_engine.contexts import CONTEXTS
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.selection import select_comments
from mutweb_engine.settings import Settings

DAYS, TASTES_CHANGE_ON = 360, 180
CHANGES_A_DAY = 4
SURVIVORS, LINES, FILES = 20, 15, 3
CONTEXTS_AN_OPERATOR = 3
PEOPLE = 8
VOTING, MISTAKEN = 0.05, 0.1
#: The chance that a comment is useful, by whether its kind is liked.
LIKED, DISLIKED = 0.9, 0.15
#: The share of contexts that go against the taste for their operator.
EXCEPTIONS = 0.1

_Kind = tuple[str, str]


@dataclass(frozen=True)
class Policy:
    name: str
    learns: bool = True
    exploration: float = EXPLORATION
    half_life_days: float = HALF_LIFE_DAYS


FIXED = Policy("Fixed selection", learns=False)
MUTWEB = Policy("mutweb")


@dataclass
class Day:
    shown: int = 0
    useful: int = 0
    #: Comments from the operators that are disliked at first and liked later.
    forgiven: int = 0


def share(days: Sequence[Day], part: Callable[[Day], int] = lambda day: day.useful) -> float:
    return sum(map(part, days)) / sum(day.shown for day in days)


def simulate(policy: Policy, seed: int) -> list[Day]:
    """Under one seed, every policy meets the same tastes and the same survivors."""
    world, reviewers = random.Random(f"world/{seed}"), random.Random(f"reviewers/{seed}")
    operators = world.sample([operator.name for operator in CODE_OPERATORS], len(CODE_OPERATORS))
    kinds = [
        (each, where) for each in operators for where in world.sample(list(CONTEXTS), CONTEXTS_AN_OPERATOR)
    ]
    third = len(operators) // 3
    first, later = operators[:third], operators[third : 2 * third]
    tastes = [_tastes(world, kinds, disliked) for disliked in (first, later)]
    votes: list[tuple[int, Signal]] = []
    days = [Day() for _ in range(DAYS)]
    for today, day in enumerate(days):
        estimate = Estimate(
            (replace(vote, age_days=today - cast) for cast, vote in votes), policy.half_life_days
        )
        for change in range(CHANGES_A_DAY):
            survivors = list(_survivors(world, kinds))
            findings = [finding for finding, _ in survivors]
            weights = estimate.draw(f"{seed}/{today}/{change}", policy.exploration)
            select_comments(findings, weights, Settings().max_comments)
            for finding, kind in survivors:
                if not finding.commented:
                    continue
                useful = reviewers.random() < tastes[today >= TASTES_CHANGE_ON][kind]
                day.shown += 1
                day.useful += useful
                day.forgiven += finding.operator in first
                if policy.learns and reviewers.random() < VOTING:
                    said = useful != (reviewers.random() < MISTAKEN)
                    votes.append((today, Signal(*kind, said, reviewers.randrange(PEOPLE), age_days=0)))
    return days


def _tastes(world: random.Random, kinds: Sequence[_Kind], disliked: Sequence[str]) -> dict[_Kind, float]:
    return {
        kind: DISLIKED if (kind[0] in disliked) != (world.random() < EXCEPTIONS) else LIKED for kind in kinds
    }


def _survivors(world: random.Random, kinds: Sequence[_Kind]) -> Iterator[tuple[Finding, _Kind]]:
    for _ in range(SURVIVORS):
        name, kind, line = f"{world.getrandbits(64):016x}", world.choice(kinds), world.randint(1, LINES)
        finding = Finding(name, "code", kind[0], Status.SURVIVED, gap=name, context=kind[1])
        finding.path = f"module_{line % FILES}.py"
        finding.line = finding.end_line = finding.comment_line = line
        yield finding, kind
