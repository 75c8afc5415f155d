"""`mutweb init`: drafts a model's declaration."""

import sys
from pathlib import Path

import click

from mutweb_engine.errors import CouldNotMeasure, MutwebError, UsageError


@click.command()
@click.argument("directory", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@click.option("--dry-run", is_flag=True, help="Print the draft, and leave pyproject.toml as it is.")
def init(directory: Path, dry_run: bool) -> None:
    """Draft a model's declaration in pyproject.toml. None of the project is run."""
    # Imported here so that the other commands start at once.
    from mutweb.render import terminal
    from mutweb_engine.models.drafting import draft
    from mutweb_engine.project import Project
    from mutweb_engine.request import RunRequest

    try:
        project = Project.of(RunRequest(directory))
        if declared := project.settings.models:
            click.echo(
                f"pyproject.toml already declares {', '.join(declared)}, and is left as it is.", err=True
            )
            return
        click.echo(drafted := draft(project), nl=False)
        if not drafted.is_complete:
            click.echo(
                "Write `data`, and `load` or `train`, and add the lines above to pyproject.toml.", err=True
            )
        elif not dry_run:
            _append(project.directory / "pyproject.toml", str(drafted))
            click.echo(
                "Added to pyproject.toml. Check it, then try: mutweb run . --all --analysis model", err=True
            )
    except MutwebError as error:
        terminal.show_error(error)
        sys.exit(error.exit_status)


def _append(file: Path, table: str) -> None:
    from mutweb_engine.settings import parse_settings

    before = file.read_bytes() if file.is_file() else b""
    added = ("\n" if before.endswith(b"\n") else "\n\n" if before else "") + table
    encoded = added.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    try:
        parse_settings(before + encoded)
        with file.open("ab") as appending:
            appending.write(encoded)
    except (UsageError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else "its [tool.mutweb] is an inline table"
        raise CouldNotMeasure(
            f"pyproject.toml cannot take the draft: {cause}.", "Add the lines above by hand."
        ) from error
