"""A project's week, in words."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from mutweb.projects.models import Project
from mutweb.render.markdown import counted
from mutweb.render.scores import age, duration, points
from mutweb.render.tags import percent
from mutweb.scores import fixes, history
from mutweb.scores.activity import activity
from mutweb.scores.history import Point
from mutweb.scores.measures import SCORES
from mutweb.scores.models import Scoring

_DAYS = 7
_ITEMS = 5
_QUOTED_CHARACTERS = 120

#: Makes a user's text harmless where the digest is shown.
Quote = Callable[[str], str]


def plain(text: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in text)
    return Truncator(" ".join(printable.split())).chars(_QUOTED_CHARACTERS)


def for_chat(text: str) -> str:
    """As code, which Slack and its imitators leave alone, and with no way to mention anyone."""
    replacements = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'", "@": "@\N{ZERO WIDTH SPACE}"}
    return f"`{plain(text).translate(str.maketrans(replacements)) or ' '}`"


def subject(project: Project, quote: Quote) -> str:
    return f"The week in {quote(project.name)}, from mutweb"


def body(project: Project, site_url: str, quote: Quote) -> str:
    since, trend = timezone.now() - timedelta(days=_DAYS), history.trends([project.pk])[project.pk]
    week = [point for point in trend if point.moment >= since]
    # With the last commit before the week, against which its first one moved.
    week = trend[-len(week) - 1 :]
    parts = [_scores(project, week), _moves(week, quote), _fixes(project, quote), _review(project)]
    links = [
        f"Dashboard: {site_url}{project.get_absolute_url()}",
        f"Change or stop this digest: {site_url}{reverse('project-settings', args=[project.pk])}",
    ]
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in (*parts, links))))


def _scores(project: Project, week: list[Point]) -> Iterator[str]:
    if not week:
        yield "The project has no score yet. Start a whole-project run, or turn on the schedule."
        return
    for score in SCORES.values():
        if (value := week[-1].value(score)) is None:
            yield f"{score.label}: not measured"
            continue
        said = [percent(value)]
        if interval := week[-1].interval(score):
            said.append(f"sampled, between {percent(interval[0])} and {percent(interval[1])}")
        if step := history.change(week[0], week[-1], score):
            said.append(f"{points(step)} points this week")
        yield f"{score.label}: {', '.join(said)}"
    threshold, strength = Scoring.of(project).threshold, week[-1].test_strength
    if threshold is not None and strength is not None and strength < threshold:
        yield f"Test strength is under the project's threshold of {threshold:g}%."


def _moves(week: list[Point], quote: Quote) -> Iterator[str]:
    moves = sorted(history.moves([week]), key=lambda move: -max(map(abs, move.changes.values())))
    if moves:
        yield "What moved them most:"
    for move in moves[:_ITEMS]:
        name = f"#{move.point.pull_number}" if move.point.pull_number else move.point.commit[:8]
        steps = ", ".join(f"{score.label.lower()} {points(step)}" for score, step in move.changes.items())
        yield f"- {quote(f'{name} {move.point.title}')}: {steps}"


def _fixes(project: Project, quote: Quote) -> Iterator[str]:
    items = fixes.open_items([project.pk])
    count = items.count()
    yield (
        f"{counted(count, 'open Please fix item')}, the oldest first:" if count else "No Please fix is open."
    )
    for vote in items[:_ITEMS]:
        if finding := vote.finding:
            place = f"{finding.path}:{finding.line}" if finding.line else finding.path
            yield f"- {quote(f'{place} {finding.operator}')}, open for {age(vote.cast_at)}"


def _review(project: Project) -> Iterator[str]:
    week = activity([project.pk], _DAYS)
    if week.voted:
        yield f"Found useful: {week.useful:,} of {counted(week.voted, 'comment')} voted on this week."
    if week.pushes:
        yield f"From push to comment: {duration(week.median_seconds)} at the median."
