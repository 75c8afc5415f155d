"""`mutweb show` and `mutweb apply`: one mutant, in the user's own work tree."""

import io
import os
import sys
from collections.abc import Sequence
from difflib import diff_bytes, unified_diff
from pathlib import Path
from typing import TYPE_CHECKING

import click
import platformdirs

from mutweb.cli.failing import plain_errors
from mutweb_contract.findings import fingerprint
from mutweb_engine.errors import UsageError
from mutweb_engine.request import RunRequest

if TYPE_CHECKING:
    from mutweb_engine.mutants import Mutant

_SHORTEST_ID = 4

_identifier = click.argument("identifier", metavar="ID")
_directory = click.argument("directory", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
_only = click.option("--only", metavar="PATH", multiple=True, help="Look only in this file or folder.")


@click.command()
@_identifier
@_directory
@_only
def show(identifier: str, directory: Path, only: Sequence[str]) -> None:
    """Print a mutant as a patch. The start of its id is enough."""
    with plain_errors():
        _print(*_find(identifier, directory, only))


@click.command()
@_identifier
@_directory
@_only
@click.option("--undo", is_flag=True, help="Put the file back as it was.")
def apply(identifier: str, directory: Path, only: Sequence[str], undo: bool) -> None:
    """Write a mutant into the work tree, to try a test against it."""
    with plain_errors():
        if undo:
            click.echo(f"Restored {_undo(directory, only)}.")
            return
        mutant, file = _find(identifier, directory, only)
        _print(mutant, file)
        # git cannot bring back edits that were never committed.
        kept = _backup(file, mutant.content())
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept.write_bytes(file.read_bytes())
        file.write_bytes(mutant.content())
        click.echo("Applied. Run your tests, then give the same command with --undo.", err=True)


def _files(directory: Path, only: Sequence[str]) -> dict[str, Path]:
    from mutweb_engine.project import Project

    project = Project.of(RunRequest(directory, only=only))
    return {path: project.root / path for path in project.mutable_files()}


def _find(identifier: str, directory: Path, only: Sequence[str]) -> tuple["Mutant", Path]:
    from mutweb_engine.mutants import mutants_of
    from mutweb_engine.source import Source, Unreadable

    wanted, found = identifier.strip().lower(), []
    if len(wanted) < _SHORTEST_ID:
        raise UsageError(
            f"{identifier!r} is too short for an id.", f"Give {_SHORTEST_ID} characters or more."
        )
    for path, file in _files(directory, only).items():
        try:
            mutants = mutants_of(Source(path, file.read_bytes()))
        except Unreadable:
            continue
        found += [(mutant, file) for mutant in mutants if mutant.id.startswith(wanted)]
        if any(mutant.id == wanted for mutant, _ in found):
            break
    if len(found) > 1:
        raise UsageError(f"{len(found)} mutants have an id that starts with {wanted}.", "Give more of it.")
    if not found:
        raise UsageError(
            f"No code in {directory} gives the mutant {wanted}.",
            "Check out the commit that was run. If the mutant is applied already, use `mutweb apply --undo`.",
        )
    return found[0]


def _undo(directory: Path, only: Sequence[str]) -> str:
    for path, file in _files(directory, only).items():
        if (kept := _backup(file, file.read_bytes())).exists():
            file.write_bytes(kept.read_bytes())
            kept.unlink()
            return path
    raise UsageError(
        "No file is as `mutweb apply` left it.", "If you have edited it since, take the mutant out by hand."
    )


def _backup(file: Path, mutated: bytes) -> Path:
    return platformdirs.user_cache_path("mutweb") / "applied" / fingerprint(str(file), mutated.hex())


def _print(mutant: "Mutant", file: Path) -> None:
    from mutweb.render.terminal import plain

    click.echo(plain(f"{mutant.path}:{mutant.lines[0]}  {mutant.operator}  {mutant.id}").plain, err=True)
    # As git counts lines, and with the file's own bytes, so that `git apply` takes it.
    before, after = (io.BytesIO(content).readlines() for content in (file.read_bytes(), mutant.content()))
    old, new = (os.fsencode(f"{side}/{mutant.path}") for side in "ab")
    for line in diff_bytes(unified_diff, before, after, old, new):
        if sys.stdout.isatty():
            colour = {b"-": "red", b"+": "green", b"@": "cyan"}.get(line[:1])
            click.secho(plain(line.decode(errors="replace").rstrip("\r\n")).plain, fg=colour)
        else:
            click.echo(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n", nl=False)
