"""The diff and the source that a run's page shows. They are stored because the web server has no clone."""

from collections.abc import Iterable, Mapping

from mutweb import limits
from mutweb.runs.models import Run, RunFile
from mutweb.runs.storable import storable_text
from mutweb_engine.checkout import ChangedFile, Checkout
from mutweb_engine.errors import UsageError

_TOO_LARGE = f"This file is larger than {limits.FILE_BYTES // 1024} KiB. Read it with git."
_NOT_SENT = "The upload did not hold this file. `mutweb upload` sends it, when run in the repository."
_NO_ROOM = "This run shows too much text to store this file too. Read it with git."


def changed_files(run: Run, checkout: Checkout) -> list[RunFile]:
    changes = checkout.changed_files(run.base_commit, run.head_commit)
    if len(changes) > limits.FILES_PER_CHANGE:
        raise UsageError(
            f"The change touches {len(changes):,} files, and the limit is {limits.FILES_PER_CHANGE:,}.",
            "Choose a nearer base, or score the whole project by giving none.",
        )
    # Comments sit on Python files, so those get the room first.
    changes.sort(key=lambda change: not change.path.endswith(".py"))
    return _within_room(_changed_file(run, checkout, change) for change in changes)


def source_files(run: Run, checkout: Checkout, paths: Iterable[str]) -> list[RunFile]:
    return _within_room(_source_file(run, checkout, path) for path in paths)


def uploaded_files(run: Run, sources: Mapping[str, str | None]) -> list[RunFile]:
    def file(path: str, source: str | None) -> RunFile:
        omitted = _NOT_SENT if source is None else _TOO_LARGE if len(source) > limits.FILE_BYTES else ""
        text = "" if omitted else storable_text(source or "")
        change = RunFile.Change.MODIFIED if run.base else ""
        return RunFile(run=run, path=storable_text(path), change=change, source=text, omitted=omitted)

    return _within_room(file(*each) for each in sources.items())


def _changed_file(run: Run, checkout: Checkout, change: ChangedFile) -> RunFile:
    file = RunFile(
        run=run,
        path=storable_text(change.path),
        old_path=storable_text(change.old_path),
        change=change.status,
        added=change.added,
        removed=change.removed,
    )
    if not change.is_text:
        file.omitted = "This is a binary file or a submodule, so it has no lines to show."
        return file
    old, new = (
        checkout.read(blob, limits.FILE_BYTES) if blob else "" for blob in (change.old_blob, change.new_blob)
    )
    if old is None or new is None:
        file.omitted = _TOO_LARGE
    elif hunks := checkout.hunks(change):
        file.hunks, file.source = storable_text(hunks), storable_text(new)
    else:
        file.omitted = "No line of this file changed."
    return file


def _source_file(run: Run, checkout: Checkout, path: str) -> RunFile:
    source = checkout.read(f"{run.head_commit}:{path}", limits.FILE_BYTES)
    omitted = _TOO_LARGE if source is None else ""
    return RunFile(run=run, path=storable_text(path), source=storable_text(source or ""), omitted=omitted)


def _within_room(files: Iterable[RunFile]) -> list[RunFile]:
    room = limits.TEXT_CHARACTERS_PER_CHANGE
    kept = []
    for file in files:
        size = len(file.hunks) + len(file.source)
        if size > room:
            file.hunks, file.source, file.omitted = "", "", _NO_ROOM
        else:
            room -= size
        kept.append(file)
    return kept
