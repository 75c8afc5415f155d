"""From a project's score down to its folders, owners, files and lines."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.pages.cards import Card, cards_for, comments
from mutweb.projects.access import project_for
from mutweb.render.rows import Row, source_rows
from mutweb.runs.models import Run
from mutweb.scores import tree
from mutweb.scores.measures import Tally

ENTRIES_PER_PAGE = 100
LINES_PER_PAGE = 600


class BrowsingForm(forms.Form):
    run = forms.IntegerField(min_value=1, max_value=2**63 - 1, required=False)
    path = forms.CharField(required=False, strip=False)
    owner = forms.CharField(required=False)
    search = forms.CharField(required=False)
    order = forms.ChoiceField(choices=[(name, name) for name in tree.ORDERS], required=False)


@dataclass
class Line:
    row: Row
    tally: Tally | None
    cards: list[Card] = field(default_factory=list)


@require_safe
def files(request: HttpRequest, pk: int) -> HttpResponse:
    context, asked, found = _browse(request, pk)
    if not found:
        return render(request, "scores/files.html", context)
    place = asked["path"].strip("/")
    here = found.whole(place, asked["owner"])
    names = place.split("/") if place else []
    context |= {"here": here, "steps": list(zip(names, accumulate(names, "{}/{}".format), strict=True))}
    if here and here.kind == "file":
        return render(request, "scores/source.html", context | _source(request, found.summary.run, place))
    entries = found.children(place, asked["owner"], asked["search"], asked["order"] or "name")
    context["page"] = Paginator(entries, ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "scores/files.html", context, status=404 if place and not here else 200)


@require_safe
def owners(request: HttpRequest, pk: int) -> HttpResponse:
    context, _, found = _browse(request, pk)
    if found:
        context["page"] = Paginator(found.owners(), ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "scores/owners.html", context)


def _browse(request: HttpRequest, pk: int) -> tuple[dict[str, Any], dict[str, Any], tree.Tree | None]:
    project, form = project_for(request, pk), BrowsingForm(request.GET)
    if not form.is_valid():
        raise Http404
    summary = tree.summary_to_browse(project, form.cleaned_data["run"])
    if form.cleaned_data["run"] and not summary:
        raise Http404
    context = {"project": project, "asked": form.cleaned_data, "run": summary and summary.run}
    return context, form.cleaned_data, tree.Tree(summary) if summary else None


def _source(request: HttpRequest, run: Run, path: str) -> dict[str, Any]:
    file = run.files.filter(path=path).defer("hunks").first()
    source = file.source if file else ""
    page = Paginator(source_rows(source, path, ()), LINES_PER_PAGE).get_page(request.GET.get("page"))
    rows = source_rows(source, path, [row.new or 0 for row in page])[
        page.start_index() - 1 : page.end_index()
    ]
    lines = {"line__range": (page.start_index(), page.end_index())}
    statuses: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
    for line, status in run.findings.filter(analysis="code", path=path, **lines).values_list(
        "line", "status"
    ):
        statuses[line][status] += 1
    shown = {row.new: Line(row, Tally.of(statuses[row.new]) if row.new in statuses else None) for row in rows}
    cards = cards_for(
        run, comments(run).filter(path=path, **lines)[: limits.CARDS_PER_PAGE], user_of(request)
    )
    for card in cards:
        if card.finding.line in shown:
            shown[card.finding.line].cards.append(card)
    return {
        "file": file,
        "page": page,
        "lines": shown.values(),
        "cards_are_cut": len(cards) == limits.CARDS_PER_PAGE,
    }
