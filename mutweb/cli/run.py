"""`mutweb run`: the pipeline without the database and the queue."""

import gc
import signal
import sys
from pathlib import Path
from typing import Any

import click

from mutweb.cli import writing
from mutweb_contract.findings import Status
from mutweb_contract.report import Report, scores
from mutweb_engine.errors import CouldNotMeasure, MutwebError, UsageError
from mutweb_engine.request import RunRequest

_UNDER_THRESHOLD = 1
_WRONG_VERDICT = 4
_OBJECTS_PER_COLLECTION = 100_000


@click.command()
@click.argument("directory", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@click.option("--base", metavar="REF", help="Mutate the lines changed since the merge base with REF.")
@click.option("--all", "everything", is_flag=True, help="Mutate all source but tests.")
@click.option("--only", metavar="PATH", multiple=True, help="Narrow to a file or folder. Repeatable.")
@click.option(
    "--python",
    metavar="EXE",
    help="The project's interpreter. [default: DIR/.venv, DIR/venv, the active environment, or mutweb's own]",
)
@click.option(
    "--jobs",
    "-j",
    metavar="N",
    type=click.IntRange(1, 1024),
    help="Mutants tested at once. [default: one a core]",
)
@click.option(
    "--analysis",
    "analyses",
    metavar="NAME",
    multiple=True,
    help="code, model, training, relations, differential, data or closed-loop. Repeatable. "
    "[default: those that apply]",
)
@click.option(
    "--seed", metavar="N", type=click.IntRange(0, 2**31), default=0, help="Seeds model mutants and training."
)
@click.option(
    "--json",
    "json_file",
    metavar="FILE",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write the report here; - is standard output.",
)
@click.option(
    "--fail-under",
    metavar="PERCENT",
    type=click.FloatRange(0, 100),
    help="Exit with 1 when test strength is lower.",
)
@click.option(
    "--verify", is_flag=True, help="Check every verdict with the whole suite in a new process. Slow."
)
@click.option(
    "--matrix",
    is_flag=True,
    help="Find every test that kills each mutant, and mark redundant mutants. Slower.",
)
@click.option(
    "--suggest",
    is_flag=True,
    help="Search for an input that exposes each survivor, and write a test from it.",
)
@click.option(
    "--no-cache",
    is_flag=True,
    help="Reuse no earlier verdict, and keep none.",
)
@click.option(
    "--sandbox",
    "confined",
    is_flag=True,
    help="Run the tests in a worker's sandbox, where they can write only to their own copy.",
)
@writing.options
@click.option(
    "--budget",
    "budget_seconds",
    metavar="SECONDS",
    type=click.FloatRange(0),
    help="Start no mutant after this long; the rest are skipped.",
)
def run(
    directory: Path,
    base: str | None,
    everything: bool,
    json_file: str | None,
    fail_under: float | None,
    no_cache: bool,
    confined: bool,
    **options: Any,
) -> None:
    """Mutate a project and show what its tests miss.

    With neither --base nor --all, the base is the repository's default branch.
    """
    # Imported here so that `mutweb --help` answers at once.
    from mutweb.render import terminal, terminal_matrix
    from mutweb_engine import pipeline
    from mutweb_engine.code.reuse.memory import FileStore

    # Parsing makes many objects and few cycles.
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        if base is not None and everything:
            raise UsageError("--base and --all exclude each other.", "Give one of them.")
        files = writing.chosen({"json": json_file} | {name: options.pop(name) for name in writing.EXPORTS})
        options["suggest"] |= "patch" in files
        if base is None and not everything:
            base = _default_base(directory)
        request = RunRequest(directory, base, verdicts=None if no_cache else FileStore(directory), **options)
        if confined:
            from mutweb_worker import confinement

            request = confinement.applied_to(request)
        with terminal.progress_bar() as on_progress:
            report = pipeline.run(request, on_progress)
        writing.write(files, request, report)
    except MutwebError as error:
        terminal.show_error(error)
        sys.exit(error.exit_status)
    except OSError as error:
        terminal.show_error(CouldNotMeasure(f"{error}.", "Check permissions, and the space in TMPDIR."))
        sys.exit(CouldNotMeasure.exit_status)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    to_stderr = "-" in files.values()
    if options["matrix"]:
        terminal_matrix.show_matrix(report.findings, to_stderr=to_stderr)
    terminal.show_report(report, base, to_stderr=to_stderr)
    sys.exit(_exit_status(report, fail_under))


def _default_base(directory: Path) -> str:
    from mutweb_engine.repository import Repository

    if not directory.is_dir():
        raise UsageError(f"{directory} is not a folder.", "Name the project's folder.")
    repository = Repository.around(directory.resolve())
    if repository and (base := repository.default_base()):
        return base
    lack = "has no main or master branch" if repository else "is not a git repository"
    raise UsageError(
        f"{directory} {lack} to compare with.", "Use --all to mutate everything, or give --base REF."
    )


def _exit_status(report: Report, fail_under: float | None) -> int:
    if report.verification and report.verification.wrong:
        return _WRONG_VERDICT
    if report.findings and all(finding.status is Status.ERROR for finding in report.findings):
        return CouldNotMeasure.exit_status
    measured = scores(report.findings)
    strength = (
        measured["test_strength"]
        if measured["test_strength"] is not None
        else measured["model_test_strength"]
    )
    if fail_under is not None and strength is not None and strength < fail_under:
        click.echo(f"Test strength {strength:.2f}% is under the required {fail_under:g}%.", err=True)
        return _UNDER_THRESHOLD
    return 0
