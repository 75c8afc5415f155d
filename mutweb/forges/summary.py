"""The one comment that sums up a pull request, and holds what has no line to sit under."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from mutweb import limits
from mutweb.forges import markers, wording
from mutweb.forges.changes import Change
from mutweb.forges.models import Comment, PullRequest
from mutweb.render.markdown import bullets, code, counted, folded, prose, within
from mutweb.review import suggested
from mutweb.runs.findings import notes_of
from mutweb.runs.models import Run
from mutweb_contract.findings import CHECKING, GAPS, NOT_CHECKED, Status

_SCORES = {"test_strength": "Test strength", "model_test_strength": "Model test strength"}


def of_results(pull: PullRequest, run: Run, change: Change, comments: Sequence[Comment]) -> tuple[str, bool]:
    """The text, and whether it is worth a comment where there is none yet."""
    general = [one for one in comments if not one.posted and one.finding.run_id == run.pk]
    standing = sum(one.finding.run_id == run.pk for one in comments)
    news = [_uncovered(run), _pragmas(change), _left_out(run)]
    parts = [
        f"### mutweb: {_headline(standing, sum(one.fixed for one in comments))}",
        " · ".join([*_scores(run), _link(pull, run, "Full review")]),
        *news,
        *map(_general, general),
        _passed_over(run, comments),
        _notes(run),
    ]
    return _marked(pull, parts), bool(general or any(news) or any(one.posted for one in comments))


def of_failure(pull: PullRequest, run: Run) -> str:
    cause = prose(f"{run.error_cause} {run.error_next_step}")
    heading = "### mutweb: the latest push could not be measured"
    return _marked(pull, [heading, cause, _link(pull, run, "Details")])


def _marked(pull: PullRequest, parts: Iterable[str]) -> str:
    return within(limits.COMMENT_CHARACTERS, [markers.marker(pull, markers.SUMMARY), *parts])


def _headline(standing: int, fixed: int) -> str:
    found = f"{counted(standing, 'comment')} to look at" if standing else "no open comments"
    return f"{found}, {fixed:,} fixed" if fixed else found


def _scores(run: Run) -> list[str]:
    measured = [(label, run.scores.get(name)) for name, label in _SCORES.items()]
    return [f"{label} **{percent(score)}**" for label, score in measured if score is not None]


def percent(score: float) -> str:
    """Rounded down, so that it never reads as a threshold that it missed."""
    return f"{int(score * 10 + 1e-9) / 10:g}%"


def _link(pull: PullRequest, run: Run, label: str) -> str:
    return f"[{label}]({pull.connection.link(run.get_absolute_url())}) of {code(run.head[:10])}"


def _general(comment: Comment) -> str:
    finding = comment.finding
    place = code(f"{finding.path}:{finding.line}" if finding.line else finding.path) if finding.path else ""
    parts = ["---", place, wording.description(finding), wording.vote_links(comment)]
    return "\n\n".join(filter(None, parts))


def _uncovered(run: Run) -> str:
    found = run.findings.filter(status=Status.NO_COVERAGE.value, line__isnull=False)
    places = sorted({(path, line or 0) for path, line in found.values_list("path", "line")})
    items = [
        f"{code(path)}: {_ranges([line for _, line in lines])}"
        for path, lines in groupby(places, key=lambda place: place[0])
    ]
    return f"**No test runs these lines:**\n{bullets(items)}" if items else ""


def _ranges(lines: Sequence[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda at: at[1] - at[0])]
    shown = [f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs]
    most = limits.ITEMS_PER_COMMENT_LIST
    return ", ".join(shown[:most]) + (" and more" if shown[most:] else "")


def _pragmas(change: Change) -> str:
    items = [f"{code(f'{path}:{line}')} {code(text)}" for path, line, text in change.pragmas()]
    return (
        f"**This change adds pragmas that keep code from being mutated:**\n{bullets(items)}" if items else ""
    )


def _left_out(run: Run) -> str:
    found = run.findings.filter(status=Status.SKIPPED.value)
    found = found.exclude(analysis__in=CHECKING, detail__reason__startswith=NOT_CHECKED)
    reasons = Counter(found.values_list("detail__reason", flat=True))
    items = [f"{count:,} skipped: {prose(why or 'no reason given')}" for why, count in reasons.most_common()]
    return f"**Not tried, and in no score:**\n{bullets(items)}" if items else ""


def _passed_over(run: Run, comments: Sequence[Comment]) -> str:
    gaps = run.findings.filter(status__in=[status.value for status in GAPS], commented=False)
    others = gaps.exclude(fingerprint__in=[one.fingerprint for one in comments if one.posted])
    if not (count := others.count()):
        return ""
    tested = (others & suggested.with_tests(run)).count()
    ending = f", {tested:,} with a suggested test." if tested else "."
    return f"The full review has {counted(count, 'more finding')} that got no comment{ending}"


def _notes(run: Run) -> str:
    items = [f"{code(note['subject'])}: {prose(note['message'])}" for note in notes_of(run)]
    return folded(counted(len(items), "note"), bullets(items)) if items else ""
