"""A score as an image for a README. The key in its address opens that number and nothing else."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from mutweb.render.scores import grade
from mutweb.render.tags import percent
from mutweb.scores import history
from mutweb.scores.measures import SCORES, TEST_STRENGTH
from mutweb.scores.models import Scoring

_COLOURS = {"good": "#1a7f37", "fair": "#8a5c00", "poor": "#cf222e", "unknown": "#6e7781"}
_CHARACTER_WIDTH, _PADDING = 6.5, 12


@login_not_required
@require_safe
@cache_control(max_age=300)
def badge(request: HttpRequest, key: str) -> HttpResponse:
    scoring = get_object_or_404(Scoring, badge_key=key)
    if not (score := SCORES.get(request.GET.get("score", TEST_STRENGTH.name))):
        raise Http404
    latest = history.scored().filter(project=scoring.project_id).first()
    value = getattr(latest, score.name, None)
    is_estimate = score is TEST_STRENGTH and latest and latest.test_strength_low is not None
    label, text = score.label.lower(), f"{'≈' if is_estimate else ''}{percent(value)}"
    left, right = round(len(label) * _CHARACTER_WIDTH) + _PADDING, round(len(text) * 8) + _PADDING
    context = {
        "label": label,
        "text": text,
        "left": left,
        "right": right,
        "middles": (left // 2, left + right // 2),
        "colour": _COLOURS[grade(value, scoring.threshold if score is TEST_STRENGTH else None)],
    }
    return render(request, "scores/badge.svg", context, content_type="image/svg+xml")
