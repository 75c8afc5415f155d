"""A run as terminal text."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mutweb_contract.evidence import Block
from mutweb_contract.findings import GAPS, Finding, Status
from mutweb_contract.model_summary import ModelSummary
from mutweb_contract.report import Report, scores
from mutweb_engine.errors import MutwebError
from mutweb_engine.request import OnProgress, Progress

_TESTS_SHOWN = 3
_LINES_SHOWN = 8
_PARTS_SHOWN = 5
_ROWS_SHOWN = 13
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TITLES = {
    "code": "Code mutants",
    "model": "Model mutants",
    "training": "Training mutants",
    "relations": "Relations",
    "differential": "Comparisons",
    "data": "Data checks",
    "closed-loop": "Closed-loop checks",
}
_SCORES = {"code": "test_strength", "model": "model_test_strength"}


def plain(content: object, style: str = "") -> Text:
    """Source and test output may hold markup or escape sequences; both stay text."""
    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(content)), style)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A live bar on a terminal; in a log, a line for each stage and each tenth of it."""
    console = Console(stderr=True)
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
    )
    logged = None
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None, count="")

        def on_progress(progress: Progress) -> None:
            nonlocal logged
            count = f"{progress.done}/{progress.total}" if progress.total else ""
            stage = plain(progress.stage).plain
            bar.update(
                task, description=stage, completed=progress.done, total=progress.total or None, count=count
            )
            position = (stage, 10 * progress.done // progress.total if progress.total else 0)
            if not console.is_terminal and position != logged:
                logged = position
                console.print(plain(f"{stage} {count}".strip()))

        yield on_progress


def show_error(error: MutwebError) -> None:
    console = Console(stderr=True, soft_wrap=True)
    # pytest's own traceback would bury the cause; its lines that start with E carry it.
    lines = error.output.splitlines()
    lines = [line for line in lines if line.startswith(("E ", "ImportError while"))] or lines
    if "Traceback (most recent call last):" in lines:
        lines = lines[-1:]
    console.print(Text("Error: ", "bold red") + plain(error.cause))
    for line in lines[-_LINES_SHOWN:]:
        console.print(plain(f"  {line}", "dim"))
    console.print(Text("Next: ", "bold") + plain(error.next_step))


def show_report(report: Report, base: str | None, to_stderr: bool) -> None:
    console = Console(stderr=to_stderr, soft_wrap=True)
    for finding in report.findings:
        if finding.commented or (finding.status in GAPS and finding.analysis == "code"):
            _show_gap(console, finding)
    _show_uncovered(console, report.findings)
    # Of a model's many mutants that one cause stopped, one says it all.
    unfinished = {
        (f.model or f.id, f.analysis, f.reason): f
        for f in report.findings
        if f.status is Status.ERROR or (f.model and f.status is Status.SKIPPED and not f.does_not_apply())
    }
    for model in report.models:
        _show_model(console, model)
    for finding in unfinished.values():
        console.print(
            plain(f"{_place(finding)} {finding.operator} {finding.status}: {finding.reason}", "yellow")
        )
    _show_other_checks(console, report.findings)
    for note in report.notes:
        console.print(plain(f"{note.subject}: {note.message}", "dim" if note.kind == "reuse" else "yellow"))
    if not report.findings:
        since = f" in the changes since {base}. Use --all for the whole project" if base else ""
        console.print(plain(f"Nothing to mutate{since}."))
    measured = scores(report.findings)
    for analysis in dict.fromkeys(finding.analysis for finding in report.findings):
        counts = Counter(finding.status for finding in report.findings if finding.analysis == analysis)
        tally = ", ".join(
            f"{counts[status]} {status.replace('_', ' ')}" for status in Status if counts[status]
        )
        line = Text(f"{_TITLES.get(analysis, analysis)}: ", "bold") + Text(f"{tally}.")
        if analysis in _SCORES:
            # Rounded down, so that only a perfect score shows as 100.
            score = measured[_SCORES[analysis]]
            line += Text(
                " Test strength: " + ("\N{EN DASH}" if score is None else f"{int(score * 10) / 10}%"), "bold"
            )
        console.print(line)
    if (estimate := measured.get("test_strength_estimate")) is not None:
        low, high = measured["test_strength_low"], measured["test_strength_high"]
        console.print(
            f"From this sample, the whole project has about {estimate:.0f}% ({low:.0f}% to {high:.0f}%)."
        )
    if count := sum(bool(finding.suggested_test) for finding in report.findings):
        console.print(f"Suggested tests: {count}. They record today's behaviour, so check that it is right.")
    if verification := report.verification:
        summary = f"Verified {verification.checked} verdicts the slow way: {len(verification.wrong)} wrong."
        console.print(Text(summary, "bold red" if verification.wrong else "green"))
        for finding in report.findings:
            if finding.id in verification.wrong:
                console.print(plain(f"  {_place(finding)} {finding.operator}: {finding.reason}"))


def _show_other_checks(console: Console, findings: Sequence[Finding]) -> None:
    idle = defaultdict(list)
    for finding in findings:
        if finding.status is Status.VIOLATED and not finding.commented:
            heading = plain(f"{_place(finding)} {finding.operator} violated: ", "yellow")
            console.print(heading + plain(f"{finding.reason} ") + plain(finding.passed_over, "dim"))
        elif finding.status is Status.HELD and "failure_rate" in finding.measures:
            console.print(plain(f"{_place(finding)} {finding.operator} held: {finding.reason}"))
        elif finding.does_not_apply():
            idle[finding.model, finding.reason].append(finding.operator)
    for (model, reason), names in idle.items():
        named = ", ".join(names[:_PARTS_SHOWN]) + f" and {len(names) - _PARTS_SHOWN} more" * (
            len(names) > _PARTS_SHOWN
        )
        console.print(plain(f"model {model} {named}. {reason}", "dim"))


def _place(finding: Finding) -> str:
    return (
        f"model {finding.model}"
        if finding.model and finding.mutated is None
        else f"{finding.path}:{finding.line}"
    )


def _show_model(console: Console, model: ModelSummary) -> None:
    quality = (
        f"mean squared error {model.squared_error:.4g}"
        if model.accuracy is None
        else f"accuracy {model.accuracy:.1%}"
    )
    rate = "" if model.label_change_rate is None else f", label change rate {model.label_change_rate:.2%}"
    console.print(plain(f"model {model.name}", "bold") + plain(f"  {model.inputs:,} inputs, {quality}{rate}"))
    for title, parts in (
        ("classes", [(each.score, each.label) for each in model.classes]),
        ("layers", [(each.score, each.layer) for each in model.layers]),
    ):
        if lowest := sorted(each for each in parts if each[0] is not None)[:_PARTS_SHOWN]:
            console.print(
                plain(f"  Lowest {title}: {', '.join(f'{name} {score:.0f}%' for score, name in lowest)}")
            )
    for block in model.evidence:
        for part in _block(block):
            console.print(part)
    console.print()


def _show_gap(console: Console, finding: Finding) -> None:
    heading = plain(_place(finding), "bold") + plain(f"  {finding.operator} {finding.status}", "yellow")
    console.print(heading + plain(f"  {finding.id}" if finding.analysis == "code" else "", "dim"))
    if finding.reason:
        console.print(plain(f"  {finding.reason}"))
    elif finding.rule and finding.passed_over:
        console.print(plain(f"  {finding.passed_over}", "dim"))
    for block in finding.evidence:
        for part in _block(block):
            console.print(part)
    if finding.difference:
        console.print(plain(f"  {finding.difference}", "bold"))
    if finding.suggested_test:
        console.print(plain(textwrap.indent(finding.suggested_test.rstrip(), "    "), "cyan"))
    elif finding.unsuggested:
        console.print(plain(f"  No suggested test: {finding.unsuggested}", "dim"))
    console.print()


def _block(block: Block) -> Iterator[Text | Table]:
    if block["type"] == "diff":
        yield from _diff(block["before"], block["after"])
    elif block["type"] == "tests":
        shown = block["tests"][:_TESTS_SHOWN]
        more = f" and {block['total'] - len(shown)} more" if block["total"] > len(shown) else ""
        yield plain(f"  {block['title']}: {', '.join(shown)}{more}", "dim")
    elif block["type"] == "measure":
        yield plain(f"  {block['name']}: {block['value']:.4g}{block['unit']}", "dim")
    elif block["type"] == "table":
        table = Table(box=None, padding=(0, 0, 0, 2))
        for column in block["columns"]:
            table.add_column(plain(column))
        for row in block["rows"][:_ROWS_SHOWN]:
            table.add_row(*map(plain, row))
        yield plain(f"  {block['title']}:", "dim")
        yield table
        if (hidden := len(block["rows"]) - _ROWS_SHOWN) > 0:
            yield plain(f"  and {hidden} more rows", "dim")
    elif block["type"] == "images":
        yield plain(f"  {block['title']}: {'; '.join(each['caption'] for each in block['images'])}", "dim")
    elif block["type"] == "log":
        yield plain(f"  {block['title']}: {block['text']}", "dim")


def _diff(before: str, after: str) -> Iterator[Text]:
    start = _common_length(before, after)
    tail = _common_length(before[start:][::-1], after[start:][::-1])
    for sign, code, colour in (("-", before, "red"), ("+", after, "green")):
        text = plain(code, colour)
        text.stylize("bold underline", start, len(code) - tail)
        lines = text.split(allow_blank=True)
        yield from (Text(f"  {sign} ", colour) + line for line in list(lines)[:_LINES_SHOWN])
        if len(lines) > _LINES_SHOWN:
            yield Text(f"  {sign} ... {len(lines) - _LINES_SHOWN} more lines", colour)


def _common_length(this: str, that: str) -> int:
    differing = (index for index, (a, b) in enumerate(zip(this, that, strict=False)) if a != b)
    return next(differing, min(len(this), len(that)))


def _show_uncovered(console: Console, findings: Sequence[Finding]) -> None:
    uncovered: dict[str | None, set[int]] = defaultdict(set)
    for finding in findings:
        if finding.status is Status.NO_COVERAGE and finding.line:
            uncovered[finding.path].add(finding.line)
    for path, lines in uncovered.items():
        console.print(
            plain(f"{path}: no test runs line{'s' * (len(lines) > 1)} {', '.join(map(str, sorted(lines)))}")
        )
