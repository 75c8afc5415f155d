"""A run's CODEOWNERS file: keeping it from the clone, and reading it when the run ends."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mutweb import limits
from mutweb.forges.models import Connection, Kind
from mutweb.runs.models import Run, RunFile
from mutweb.runs.storable import storable_text
from mutweb.scores import owner_rules
from mutweb_engine.checkout import Checkout
from mutweb_engine.errors import UsageError
from mutweb_engine.repository import CODEOWNERS_PATHS

_GITHUB, *_, _GITLAB = _GITHUB_PLACES = CODEOWNERS_PATHS
_GITLAB_PLACES = (*_GITHUB_PLACES[1:], _GITHUB)


@dataclass(frozen=True)
class Ownership:
    path: str = ""
    owners: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def files_to_keep(run: Run, checkout: Checkout) -> list[RunFile]:
    for path in _GITLAB_PLACES if _forge_kind(run) == Kind.GITLAB else _GITHUB_PLACES:
        try:
            content = checkout.file_at(run.head_commit, path, limits.FILE_BYTES)
            if content is not None:
                return [RunFile(run=run, path=path, source=storable_text(content.decode("utf-8-sig")))]
        except UsageError as error:
            return [RunFile(run=run, path=path, omitted=f"{error.cause} {error.next_step}")]
        except UnicodeDecodeError:
            return [RunFile(run=run, path=path, omitted=f"{path} is not UTF-8 text. Save it as UTF-8.")]
    return []


def ownership_in(run: Run, paths: Iterable[str]) -> Ownership:
    if not (file := run.files.filter(path__in=_GITHUB_PLACES).first()):
        return Ownership()
    if file.omitted:
        return Ownership(file.path, problems=[file.omitted])
    kind = _forge_kind(run)
    gitlab = file.path == _GITLAB or (
        file.path != _GITHUB and (kind == Kind.GITLAB if kind else owner_rules.has_sections(file.source))
    )
    try:
        read = owner_rules.read(file.source, gitlab=gitlab)
        return Ownership(file.path, owner_rules.assign(read.rules, paths), read.problems)
    except owner_rules.TooComplex:
        return Ownership(
            file.path, problems=["It has too many rules to apply. Give whole folders to owners."]
        )


def _forge_kind(run: Run) -> str | None:
    return Connection.objects.filter(project=run.project_id).values_list("kind", flat=True).first()
