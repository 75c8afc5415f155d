"""One file's rows, with its cards under their lines, kept to a size that a browser takes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Window
from django.db.models.functions import RowNumber

from mutweb import limits
from mutweb.accounts.models import User
from mutweb.pages.cards import Card, cards_for, line_comments
from mutweb.render.rows import Row, around, diff_rows, excerpt, gap, source_rows
from mutweb.runs.models import Run, RunFile

_ABOVE, _BELOW = 7, 3


@dataclass(frozen=True)
class Listing:
    file: RunFile
    rows: list[tuple[Row, list[Card]]]
    #: Cards whose line is not among the rows, as in a file that was too large to store.
    loose_cards: list[Card]
    page: "Page[Any]"
    #: Whether the file's own page has rows that are left out here.
    has_more: bool


def listing_of(run: Run, file: RunFile, reader: User, page_number: str | None, in_full: bool) -> Listing:
    page = Paginator(line_comments(run).filter(path=file.path), limits.CARDS_PER_PAGE).get_page(page_number)
    return _listing(file, page, cards_for(run, page, reader), in_full)


def first_listings(run: Run, comments: Mapping[str, int], reader: User) -> dict[str, Listing]:
    """The first page of several files, in as many queries as one takes. `comments` counts them by path."""
    place = Window(RowNumber(), partition_by="path", order_by=["comment_line", "line", "analysis", "id"])
    found = line_comments(run).filter(path__in=comments).alias(place=place)
    cards = cards_for(run, found.filter(place__lte=limits.CARDS_PER_PAGE), reader)
    return {
        file.path: _listing(
            file,
            Paginator(range(comments[file.path]), limits.CARDS_PER_PAGE).page(1),
            [card for card in cards if card.finding.path == file.path],
            in_full=False,
        )
        for file in run.files.filter(path__in=comments)
    }


def _listing(file: RunFile, page: "Page[Any]", cards: list[Card], in_full: bool) -> Listing:
    by_line: defaultdict[int | None, list[Card]] = defaultdict(list)
    for card in cards:
        by_line[card.finding.comment_line].append(card)
    lines = {line for line in by_line if line}

    if file.hunks:
        rows = diff_rows(file.hunks, file.source, file.path)
    else:
        rows = source_rows(
            file.source, file.path, None if in_full or not lines else around(lines, _ABOVE, _BELOW)
        )
    if in_full or not lines:
        shown = _bounded(rows, lines, limits.ROWS_PER_FILE)
    else:
        shown = _bounded(rows, lines, limits.ROWS_PER_OPEN_FILE if file.hunks else 0)
    placed = [(row, by_line.pop(row.new, [])) for row in shown]
    loose = [card for cards in by_line.values() for card in cards]
    return Listing(file, placed, loose, page, has_more=not in_full and bool(lines) and shown != rows)


def _bounded(rows: list[Row], commented_lines: set[int], most: int) -> list[Row]:
    if len(rows) <= most:
        return rows
    if commented_lines:
        return excerpt(rows, commented_lines, _ABOVE, _BELOW)
    return [*rows[:most], gap(rows[most:])]
