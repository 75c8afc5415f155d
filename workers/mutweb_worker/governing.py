"""The settings that a run goes by. A change must not be able to loosen the rules that judge it."""

from mutweb.runs.models import Run
from mutweb_contract.report import Note
from mutweb_engine.checkout import Checkout
from mutweb_engine.errors import UsageError
from mutweb_engine.settings import MAX_SETTINGS_BYTES, Settings, governing, parse_settings

_FILE = "pyproject.toml"


def settings_of(run: Run, checkout: Checkout) -> tuple[Settings, list[Note]]:
    if not run.base:
        return _at(checkout, run.head_commit), []
    try:
        tip = checkout.resolve(run.base)
    except UsageError:  # The branch was deleted after the run was prepared.
        tip = run.base_commit
    try:
        base = _at(checkout, tip)
    except UsageError as error:
        raise UsageError(
            f"On {run.base}: {error.cause}",
            f"A change goes by its base's settings, so correct them on {run.base}.",
        ) from None
    try:
        head = _at(checkout, run.head_commit)
    except UsageError as error:
        return base, [
            Note(
                "settings", _FILE, f"This run used the settings of {run.base}. In this change: {error.cause}"
            )
        ]
    settings = governing(base, head)
    try:
        before = _at(checkout, run.base_commit)
    except UsageError:
        before = base
    ignored = [name for name, value in head if value not in (getattr(before, name), getattr(settings, name))]
    message = (
        f"This change sets {', '.join(ignored)} in [tool.mutweb]. That takes effect once it is in {run.base}."
    )
    return settings, [Note("settings", _FILE, message)] if ignored else []


def _at(checkout: Checkout, commit: str) -> Settings:
    return parse_settings(checkout.file_at(commit, _FILE, MAX_SETTINGS_BYTES) or b"")
