"""The folded parts of a review. htmx loads each in place; without it each is a page of its own."""

from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import require_safe

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.pages import cards
from mutweb.pages.listing import listing_of
from mutweb.pages.matrix import matrix_of
from mutweb.pages.middleware import is_htmx
from mutweb.pages.run_frame import finished_run, frame_of
from mutweb.pages.why import PlaceForm
from mutweb.render.rows import source_rows
from mutweb.review.why import answer_for
from mutweb.runs.models import Run, StoredFinding
from mutweb_contract.findings import Status


@require_safe
def file(request: HttpRequest, pk: int, file_id: int) -> HttpResponse:
    run = finished_run(request, pk)
    shown = get_object_or_404(run.files, pk=file_id)
    in_full = not is_htmx(request) or "whole" in request.GET
    listing = listing_of(run, shown, user_of(request), request.GET.get("page"), in_full)
    return _part(request, run, shown.path, "run/listing.html", {"listing": listing})


@require_safe
def summary(request: HttpRequest, pk: int) -> HttpResponse:
    return _cards(request, pk, "General comments", cards.summary_comments)


@require_safe
def survivors(request: HttpRequest, pk: int) -> HttpResponse:
    return _cards(request, pk, "Other survivors", cards.other_survivors)


@require_safe
def uncovered(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    lines = run.findings.filter(status=Status.NO_COVERAGE.value).values_list("path", "line")
    counted = lines.annotate(mutants=Count("pk")).order_by("path", "line")
    page = Paginator(counted, limits.UNCOVERED_LINES_PER_PAGE).get_page(request.GET.get("page"))
    html = {
        (each.path, row.new): row.content
        for each in run.files.filter(path__in={path for path, _, _ in page}).defer("hunks")
        for row in source_rows(
            each.source, each.path, [line or 0 for path, line, _ in page if path == each.path]
        )
    }
    shown = [
        {"path": path, "line": line, "mutants": mutants, "html": html.get((path, line), "")}
        for path, line, mutants in page
    ]
    return _part(
        request, run, "Lines that no test runs", "run/uncovered.html", {"page": page, "lines": shown}
    )


@require_safe
def unjudged(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    found = run.findings.filter(status__in=[Status.ERROR.value, Status.SKIPPED.value]).defer("test_ids")
    ordered = found.exclude(cards.LEFT_OUT).order_by("path", "line", "id")
    page = Paginator(ordered, limits.NOTES_PER_PAGE).get_page(request.GET.get("page"))
    return _part(request, run, "Not judged", "run/unjudged.html", {"page": page})


@require_safe
def left_out(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    likeliest = F("detail__measures__survival_chance").desc(nulls_last=True)
    found = run.findings.filter(cards.LEFT_OUT).order_by(likeliest, "path", "line", "id")
    return _mutants(request, run, "Left out by the time budget", "run/left_out.html", found)


@require_safe
def suppressed(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    found = run.findings.filter(status=Status.SUPPRESSED.value).order_by("path", "line", "id")
    return _mutants(request, run, "Suppressed", "run/suppressed.html", found)


@require_safe
def equivalent(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    found = run.findings.filter(status=Status.EQUIVALENT.value).order_by("path", "line", "id")
    return _mutants(request, run, "Equivalent", "run/equivalent.html", found)


@require_safe
def matrix(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    shown = matrix_of(run, request.GET.get("page")) if run.matrix else None
    return _part(request, run, "Kill matrix", "run/matrix.html", {"matrix": shown})


@require_safe
def why(request: HttpRequest, pk: int) -> HttpResponse:
    run = finished_run(request, pk)
    form = PlaceForm(request.GET if "line" in request.GET else None, initial=request.GET.dict())
    context: dict[str, Any] = frame_of(request, run) | {"form": form}
    if form.is_valid():
        answer = answer_for(run, **form.cleaned_data)
        page = Paginator(answer.findings, limits.CARDS_PER_PAGE).get_page(request.GET.get("page"))
        context |= {"answer": answer, "page": page}
    return render(request, "run/why.html", context, status=400 if form.errors else 200)


def _mutants(
    request: HttpRequest, run: Run, title: str, part: str, found: QuerySet[StoredFinding]
) -> HttpResponse:
    page = Paginator(found.defer("test_ids"), limits.CARDS_PER_PAGE).get_page(request.GET.get("page"))
    return _part(request, run, title, part, {"page": page})


def _cards(
    request: HttpRequest, pk: int, title: str, select: Callable[[Run], QuerySet[StoredFinding]]
) -> HttpResponse:
    run = finished_run(request, pk)
    page = Paginator(select(run), limits.CARDS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "cards": cards.cards_for(run, page, user_of(request))}
    return _part(request, run, title, "run/cards.html", context)


def _part(request: HttpRequest, run: Run, title: str, part: str, context: dict[str, Any]) -> HttpResponse:
    template = part if is_htmx(request) else "run/part.html"
    response = render(request, template, frame_of(request, run) | {"title": title, "part": part, **context})
    patch_vary_headers(response, ["HX-Request"])
    return response
