"""Rules that repeated rejections propose, and accepting and withdrawing them."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field

from mutweb.accounts import roles
from mutweb.accounts.models import Role, User
from mutweb.projects.models import Project
from mutweb.review.models import AcceptedRule, Choice, QuietFix
from mutweb.review.pool import MOST_SIGNALS
from mutweb_engine.steering import Mute

#: Different pieces of code that must have been rejected. A whole operator takes twice as many.
REJECTIONS = 3
#: Rejections needed for each Please fix or quiet fix that the rule would have hidden.
REJECTIONS_PER_FIX = 4
MOST_PROPOSALS = 20
_REASONS_SHOWN = 3

NOT_PROPOSED = "The votes do not propose that rule now. Choose from those that are listed."
NOT_ALLOWED = "You may not change this project's rules. Ask one of its maintainers."


@dataclass(frozen=True)
class Proposal:
    mute: Mute
    rejections: int
    fixes: int
    people: int
    #: The newest.
    reasons: list[str]


@dataclass
class _Case:
    places: set[str] = field(default_factory=set)
    people: set[int] = field(default_factory=set)
    reasons: list[str] = field(default_factory=list)


def may_decide(user: User, project: Project) -> bool:
    """Who may accept and withdraw rules."""
    return roles.has_role(user, project.team_id, Role.MAINTAINER)


def mutes(project: Project) -> list[Mute]:
    return [rule.mute for rule in project.accepted_rules.all()]


def proposals(project: Project) -> list[Proposal]:
    """Those with the most rejections first, without any that an accepted rule already covers."""
    cases: defaultdict[Mute, _Case] = defaultdict(_Case)
    fixes: Counter[Mute] = Counter()
    for fix in QuietFix.counted().filter(project=project).order_by("-cast_at")[:MOST_SIGNALS]:
        fixes.update(_candidates(fix.operator, fix.context, fix.callee))
    for vote in project.votes.order_by("-cast_at")[:MOST_SIGNALS]:
        for mute in _candidates(vote.operator, vote.context, vote.callee):
            if vote.choice == Choice.PLEASE_FIX:
                fixes[mute] += 1
                continue
            cases[mute].places.add(vote.gap or vote.fingerprint)
            cases[mute].people.add(vote.user_id)
            if vote.reason and vote.reason not in cases[mute].reasons[:_REASONS_SHOWN]:
                cases[mute].reasons.append(vote.reason)
    accepted = mutes(project)
    found = [
        Proposal(mute, len(case.places), fixes[mute], len(case.people), case.reasons[:_REASONS_SHOWN])
        for mute, case in cases.items()
        if len(case.places) >= max(_needed(mute), REJECTIONS_PER_FIX * fixes[mute])
        and not any(rule.matches(mute) for rule in accepted)
    ]
    return sorted(found, key=lambda each: (-each.rejections, str(each.mute)))[:MOST_PROPOSALS]


def accept(project: Project, mute: Mute, user: User) -> bool:
    """False when votes do not propose it, as after one of them was undone."""
    if mute not in [*mutes(project), *(each.mute for each in proposals(project))]:
        return False
    AcceptedRule.objects.get_or_create(project=project, **_columns(mute), defaults={"accepted_by": user})
    return True


def withdraw(project: Project, mute: Mute) -> None:
    project.accepted_rules.filter(**_columns(mute)).delete()


def _candidates(operator: str, context: str, callee: str) -> list[Mute]:
    found = [Mute(operator)]
    if context:
        found.append(Mute(operator, context))
    if callee:
        found.append(Mute(callee=callee))
    return found


def _needed(mute: Mute) -> int:
    return REJECTIONS if mute.context or mute.callee else 2 * REJECTIONS


def _columns(mute: Mute) -> dict[str, str]:
    return {part: wanted or "" for part, wanted in asdict(mute).items()}
