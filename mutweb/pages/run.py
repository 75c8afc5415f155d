"""A run's page: its progress, its failure, or its review."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.pages import cards
from mutweb.pages.listing import Listing, first_listings
from mutweb.pages.run_frame import frame_of
from mutweb.projects.models import DeclaredModel
from mutweb.review import rules, suggested
from mutweb.review.headline import Counts, headline
from mutweb.review.models import Vote
from mutweb.runs.access import visible_run
from mutweb.runs.findings import notes_of
from mutweb.runs.models import Run, RunFile, State, Trigger

#: Colouring a file is the slow part of the page, so the files after these load when they are unfolded.
MOST_OPEN_FILES = 12
_MODELS_LINKED = 10


@dataclass
class FileEntry:
    file: RunFile
    comments: int
    listing: Listing | None = None


@require_safe
def run(request: HttpRequest, pk: int) -> HttpResponse:
    shown = visible_run(request, pk)
    context = frame_of(request, shown)
    if shown.state == State.DONE and shown.trigger == Trigger.SCREENING:
        return render(request, "run/screened.html", context | _screened(request, shown))
    if shown.state == State.DONE:
        return render(request, "run/review.html", context | _review(request, shown))
    return render(request, "run/waiting.html" if shown.is_unfinished else "run/failed.html", context)


@require_safe
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    shown = visible_run(request, pk)
    if not shown.is_unfinished:
        return HttpResponseClientRefresh()
    return render(request, "run/progress.html", {"run": shown})


def _review(request: HttpRequest, run: Run) -> dict[str, Any]:
    reader, counts = user_of(request), Counts(run)
    # What the budget left out has a notice of its own.
    notes = [note for note in notes_of(run) if not (note["subject"] == "Time budget" and counts.left_out)]
    files = _files(run)
    page = Paginator(files, limits.FILES_PER_PAGE).get_page(request.GET.get("page"))
    room, opened = limits.CARDS_PER_PAGE, dict[str, int]()
    for entry in page[:MOST_OPEN_FILES]:
        if entry.comments and (entry.comments <= room or not opened):
            opened[entry.file.path] = entry.comments
            room -= entry.comments
    listings = first_listings(run, opened, reader)
    for entry in page:
        entry.listing = listings.get(entry.file.path)
    voted = Vote.objects.filter(project=run.project_id, fingerprint=OuterRef("fingerprint"))
    summary = Paginator(cards.summary_comments(run), limits.CARDS_PER_PAGE).page(1)
    return {
        "headline": headline(run, counts),
        "counts": counts,
        "mutated_models": list(DeclaredModel.objects.filter(versions__results__run=run)[:_MODELS_LINKED]),
        "answered": cards.comments(run).filter(Exists(voted)).count(),
        "suggested_tests": suggested.with_tests(run).count(),
        "proposals": rules.proposals(run.project),
        "notes": notes[: limits.NOTES_PER_PAGE],
        "note_count": len(notes),
        "summary": summary,
        "summary_cards": cards.cards_for(run, summary, reader),
        "page": page,
        "added": sum(entry.file.added for entry in files),
        "removed": sum(entry.file.removed for entry in files),
    }


def _screened(request: HttpRequest, run: Run) -> dict[str, Any]:
    results = run.screening.results or []
    return {
        "screening": run.screening,
        "suspicious": sum(each["verdict"] == "suspicious" for each in results),
        "page": Paginator(list(enumerate(results)), limits.FILES_PER_PAGE).get_page(request.GET.get("page")),
    }


def _files(run: Run) -> list[FileEntry]:
    """Those with comments first."""
    comments = dict(cards.line_comments(run).order_by().values_list("path").annotate(count=Count("pk")))
    entries = [FileEntry(file, comments.get(file.path, 0)) for file in run.files.defer("hunks", "source")]
    shown = [entry for entry in entries if run.base or entry.comments]
    return sorted(shown, key=lambda entry: (not entry.comments, entry.file.path))
