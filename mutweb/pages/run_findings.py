"""All that a run tried: filtered, one finding by itself, and its tests."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import require_safe

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.pages import cards
from mutweb.pages.middleware import is_htmx
from mutweb.pages.run_frame import finished_run, frame_of
from mutweb.render.rows import around, excerpt, source_rows
from mutweb.render.tags import status_name
from mutweb.review import suggested
from mutweb.review.filters import STATUS_ORDER, VOTE_CHOICES, FindingFilter, in_browsing_order
from mutweb.review.headline import Counts
from mutweb.runs.models import StoredFinding
from mutweb_contract.findings import GAPS, UNDETECTED

FILES_LISTED = 100
TESTS_PER_PAGE = 100
#: Lines above and below a finding.
_CONTEXT = 12, 8


@require_safe
def findings(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    narrowed = FindingFilter(request.GET, in_browsing_order(run).defer("test_ids"), request=request)
    found = narrowed.qs if narrowed.is_valid() else run.findings.order_by("id").none()
    page = Paginator(found, limits.CARDS_PER_PAGE).get_page(request.GET.get("page"))
    # The list of files keeps the other files in reach while one is chosen.
    others = request.GET.copy()
    others.pop("file", None)
    files = _files(FindingFilter(others, run.findings.all(), request=request).qs)
    counts = Counts(run)
    context = {
        "counts": counts,
        "selects": selects(counts, request.GET),
        "errors": narrowed.errors,
        "is_filtered": any(request.GET.get(name) for name in narrowed.filters),
        "page": page,
        "cards": cards.cards_for(run, page, user_of(request)),
        "files": files[:FILES_LISTED],
        "has_more_files": len(files) > FILES_LISTED,
    }
    status = 400 if narrowed.errors else 200
    return render(request, "run/findings.html", frame_of(request, run) | context, status=status)


def selects(counts: Counts, asked: QueryDict) -> list[dict[str, Any]]:
    """The filter bar's lists. They offer what the run has, and keep whatever the address asks for."""
    offered = {
        "status": {
            each.value: f"{status_name(each.value)} ({counts.by_status[each]:,})"
            for each in STATUS_ORDER
            if counts.by_status[each]
        },
        "operator": {name: f"{name} ({count:,})" for name, count in sorted(counts.by_operator.items())},
        "analysis": {name: f"{name} ({count:,})" for name, count in sorted(counts.by_analysis.items())},
        "vote": dict(VOTE_CHOICES),
    }
    for name, options in offered.items():
        if chosen := asked.get(name):
            options.setdefault(chosen, chosen)
    return [
        {"name": name, "options": list(options.items()), "chosen": asked.get(name)}
        for name, options in offered.items()
    ]


@require_safe
def finding(request: HttpRequest, key: int) -> HttpResponse:
    shown = _finding(request, key)
    [card] = cards.cards_for(shown.run, [shown], user_of(request))
    file = shown.run.files.filter(path=shown.path).defer("hunks").first()
    lines = range(shown.line, (shown.detail.get("end_line") or shown.line) + 1) if shown.line else range(0)
    context = {
        "card": card,
        "lines": lines,
        "rows": excerpt(source_rows(file.source, file.path, around(lines, *_CONTEXT)), lines, *_CONTEXT)
        if file and lines
        else [],
        **_tests(request, shown),
    }
    return render(request, "run/finding.html", frame_of(request, shown.run) | context)


@require_safe
def tests(request: HttpRequest, key: int) -> HttpResponse:
    if is_htmx(request):
        response = render(request, "run/tests.html", _tests(request, _finding(request, key)))
    else:
        response = finding(request, key)
    patch_vary_headers(response, ["HX-Request"])
    return response


@require_safe
def patch(request: HttpRequest, pk: int) -> HttpResponse:
    context = {"cause": suggested.NONE_SUGGESTED, "next_step": suggested.WHERE_TO_LOOK}
    return suggested.download(finished_run(request, pk)) or render(request, "error.html", context, status=404)


def _finding(request: HttpRequest, key: int) -> StoredFinding:
    visible = StoredFinding.visible_to(user_of(request))
    return get_object_or_404(visible.select_related("run__project__team"), pk=key)


def _tests(request: HttpRequest, shown: StoredFinding) -> dict[str, Any]:
    killers = dict.fromkeys(shown.test_ids.get("killed_by", []), True)
    listed = killers | {test: False for test in shown.test_ids.get("covered_by", []) if test not in killers}
    page = Paginator(list(listed.items()), TESTS_PER_PAGE).get_page(request.GET.get("page"))
    return {"finding": shown, "page": page}


def _files(found: QuerySet[StoredFinding]) -> list[Any]:
    """Those with the most faults that got past the tests."""
    missed = Q(status__in=[status.value for status in GAPS | UNDETECTED])
    counted = (
        found.exclude(path="").values("path").annotate(total=Count("pk"), missed=Count("pk", filter=missed))
    )
    return list(counted.order_by("-missed", "path")[: FILES_LISTED + 1])
