"""The files that `mutweb run` writes: its report, and the exports."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from mutweb.exports.formats import FORMATS
from mutweb_contract.report import Report, scores
from mutweb_engine.errors import UsageError
from mutweb_engine.request import RunRequest

Command = TypeVar("Command", bound=Callable[..., Any])

EXPORTS = {name: form.description for name, form in FORMATS.items()}
EXPORTS["patch"] = "the suggested tests, as a patch for `git apply`,"


def options(command: Command) -> Command:
    for name, description in reversed(EXPORTS.items()):
        file = click.Path(dir_okay=False, allow_dash=True)
        command = click.option(f"--{name}", metavar="FILE", type=file, help=f"Write {description} here.")(
            command
        )
    return command


def chosen(given: Mapping[str, str | None]) -> dict[str, str]:
    """Checked before the run, which may be long."""
    files = {name: file for name, file in given.items() if file is not None}
    for name, file in files.items():
        if file != "-" and not (file and os.access(Path(file).absolute().parent, os.W_OK)):
            raise UsageError(f"{file} cannot be written.", f"Give --{name} a file in a folder that exists.")
    if len(set(map(os.path.abspath, files.values()))) < len(files):
        raise UsageError("Two outputs would go to the same place.", "Give each a file of its own.")
    return files


def write(files: Mapping[str, str], request: RunRequest, report: Report) -> None:
    if not files:
        return
    from mutweb.exports.document import Document, sources_in
    from mutweb_engine.repository import Repository
    from mutweb_engine.suggestions.patch import patch_of

    directory = request.directory.resolve()
    repository = Repository.around(directory)
    head = repository.head() if repository else {}
    paths = {finding.path for finding in report.findings if finding.path} if files.keys() & FORMATS else set()
    sources = sources_in(repository.root if repository else directory, paths)
    findings = report.findings
    document = Document(
        directory.name, findings, scores(findings), report.notes, sources, request.base, head.get("commit")
    )
    revision = {**head, "base": request.base, "partial": bool(request.only)}
    revision["folder"] = directory.relative_to(repository.root).as_posix() if repository else "."
    for name, path in files.items():
        with click.open_file(path, "wb") as file:
            if name == "json":
                file.write(json.dumps(report.to_json() | {"revision": revision}).encode() + b"\n")
            elif name == "patch":
                file.write(patch_of(findings).encode())
            else:
                file.write(FORMATS[name].write(document))
