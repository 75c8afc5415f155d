"""Template filters for steps, ages and waits."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

register = template.Library()

_DASH = "\N{EN DASH}"
#: From these test strengths up, a score is shown as good or as fair.
_GOOD, _FAIR = 80, 60


@register.filter
def points(step: float) -> str:
    return f"{step:+.1f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def step(change: float | None) -> str:
    if not isinstance(change, float) or not round(change, 1):
        return ""
    return format_html('<span class="{}">{}</span>', "plus" if change > 0 else "minus", points(change))


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return _DASH
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@register.filter
def age(since: datetime) -> str:
    seconds = max((timezone.now() - since).total_seconds(), 60)
    size, unit = next(each for each in ((86400, "day"), (3600, "hour"), (60, "minute")) if seconds >= each[0])
    count = int(seconds // size)
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


@register.filter
def grade(value: float | None, threshold: float | None = None) -> str:
    """With a threshold, only reaching it counts."""
    if not isinstance(value, int | float):
        return "unknown"
    if isinstance(threshold, int | float):
        return "good" if value >= threshold else "poor"
    return "good" if value >= _GOOD else "fair" if value >= _FAIR else "poor"
