"""One HTML file that needs no server and loads nothing. It shares the site's styles and evidence."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.template.loader import render_to_string

from mutweb.exports.document import Document
from mutweb.render.highlight import highlight_lines
from mutweb_contract.findings import DETECTED, GAPS, Finding, Status
from mutweb_contract.report import scores
from mutweb_engine.catalog import OPERATORS

#: A browser slows down past these. The scores and the counts still cover everything.
MOST_FINDINGS = 20_000
MOST_SOURCE_LINES = 100_000

_PACKAGE = Path(__file__).parents[1]
_STYLES = [_PACKAGE / "pages/static/mutweb/style.css", _PACKAGE / "exports/page.css"]
_SCRIPT = _PACKAGE / "exports/page.js"
#: What a reader wants to see first.
_ORDER = [
    *(Status.SURVIVED, Status.VIOLATED, Status.NO_COVERAGE, Status.ERROR, Status.SKIPPED),
    *(Status.KILLED, Status.TIMEOUT, Status.HELD),
]
_RANKS = {status: _ORDER.index(status) if status in _ORDER else len(_ORDER) for status in Status}


@dataclass(frozen=True)
class Entry:
    finding: Finding

    @property
    def is_card(self) -> bool:
        return self.finding.commented or self.finding.status in GAPS

    @property
    def explanation(self) -> str:
        described = OPERATORS.get(self.finding.operator)
        return described.explanation if described else ""


@dataclass(frozen=True)
class Line:
    number: int
    html: str
    #: The most pressing first.
    entries: list[Entry]


def write(document: Document) -> str:
    _set_up_templates()
    pressing = sorted(document.findings, key=lambda each: (not each.commented, _RANKS[each.status]))
    listed: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in pressing[:MOST_FINDINGS]:
        listed[finding.path or ""].append(finding)
    files, room = [], MOST_SOURCE_LINES
    for path, findings in document.by_path.items():
        source = document.lines(path) if path and listed[path] else []
        lines, loose = _annotated(
            path, source, listed[path], whole=path in document.sources and len(source) <= room
        )
        room -= len(lines)
        files.append({"path": path, "lines": lines, "loose": loose, **_tally(findings)})
    counts = Counter(finding.status for finding in document.findings)
    opening = {*GAPS, Status.NO_COVERAGE} & counts.keys() or counts.keys()
    script = _SCRIPT.read_text(encoding="utf-8")
    context = {
        "document": document,
        "files": files,
        "total": _tally(document.findings),
        "comments": sum(finding.commented for finding in document.findings),
        "statuses": [
            (each.value, counts[each], each in opening) for each in sorted(counts, key=_RANKS.__getitem__)
        ],
        "operators": sorted({finding.operator for finding in document.findings}),
        "left_out": len(pressing[MOST_FINDINGS:]),
        "style": "".join(file.read_text(encoding="utf-8") for file in _STYLES),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return render_to_string("export/page.html", context)


def _annotated(
    path: str, source: list[str], findings: Sequence[Finding], whole: bool
) -> tuple[list[Line], list[Entry]]:
    """The lines to show, and the findings that are on none of them."""
    at: defaultdict[int | None, list[Entry]] = defaultdict(list)
    for finding in findings:
        at[finding.line].append(Entry(finding))
    coloured = highlight_lines("\n".join(source).removesuffix("\n"), path) if any(source) else []
    lines = [
        Line(number, html, at.pop(number, []))
        for number, html in enumerate(coloured, 1)
        if whole or (html and number in at)
    ]
    return lines, [entry for entries in at.values() for entry in entries]


def _tally(findings: Sequence[Finding]) -> dict[str, Any]:
    code = [finding for finding in findings if finding.analysis == "code"]
    counts = Counter(finding.status for finding in code)
    checks = Counter(finding.status for finding in findings)
    return {
        "strength": scores(code)["test_strength"],
        "detected": sum(counts[status] for status in DETECTED),
        "survived": counts[Status.SURVIVED],
        "uncovered": counts[Status.NO_COVERAGE],
        "held": checks[Status.HELD],
        "checked": checks[Status.HELD] + checks[Status.VIOLATED],
    }


def _set_up_templates() -> None:
    """`mutweb run` must not load the service's settings: in CI, DATABASE_URL is the tested project's."""
    if settings.configured:
        return
    # A wheel holds the templates inside the package; a checkout holds them beside it.
    engine = {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_PACKAGE / "templates", _PACKAGE.parent / "templates"],
        "OPTIONS": {"builtins": ["django.contrib.humanize.templatetags.humanize", "mutweb.render.tags"]},
    }
    settings.configure(TEMPLATES=[engine], USE_I18N=False, TIME_ZONE="UTC")
    django.setup()
