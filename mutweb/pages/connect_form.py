"""The guided form's fields. What they may hold is decided by the API's own checks."""

import re
import secrets
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.exceptions import PermissionDenied
from django.db import transaction

from mutweb import limits
from mutweb.accounts import audit, roles, teams
from mutweb.accounts.models import Role, Team, User
from mutweb.connecting.connections import ConnectionSerializer
from mutweb.connecting.rights import check_a_member_may_give
from mutweb.forges.kinds import FORGES
from mutweb.forges.models import Kind
from mutweb.projects.models import Project, Schedule
from mutweb.projects.validators import validate_repository
from mutweb_engine.checkout import without_credentials

_TOKEN_NEEDS = {
    Kind.GITHUB: "It needs to read contents, and to write pull requests and commit statuses.",
    Kind.GITLAB: "It needs the scope api, and the role Developer.",
    Kind.GITEA: "It needs write:repository and write:issue.",
}
#: The serializer's fields, and ours.
_FORGE_FIELDS = {"url": "forge_url", "repository": "forge_repository"} | {
    name: name for name in ("token", "app_id", "private_key", "webhook_secret")
}
_SELDOM_NEEDED = (*(name for name in _FORGE_FIELDS.values() if name != "token"), "python", "trusted")
_ADDRESS = {"autocapitalize": "off", "spellcheck": "false"}


def _optional(label: str, help_text: str = "", **options: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, **options)


def _secret() -> forms.Widget:
    # Kept after a failed test, so that mending the address does not mean making a new token.
    return forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)


class ConnectForm(forms.Form):
    repository = forms.CharField(
        label="Repository address",
        max_length=limits.ADDRESS_CHARACTERS,
        validators=[validate_repository],
        widget=forms.TextInput(_ADDRESS),
    )
    token = _optional("Token", widget=_secret())
    name = _optional(
        "Project name", "Leave it empty for the repository's.", max_length=limits.NAME_CHARACTERS
    )
    team = forms.ModelChoiceField(Team.objects.none(), empty_label=None)
    new_team = forms.CharField(
        label="Team name",
        max_length=limits.NAME_CHARACTERS,
        help_text="A project belongs to a team. This makes one.",
    )
    forge_url = _optional(
        "Forge address", "If it is not the repository's host.", widget=forms.TextInput(_ADDRESS)
    )
    forge_repository = _optional("Name on the forge", "As owner/name, if the address does not end in it.")
    webhook_secret = _optional("Webhook secret", "Leave it empty to have one made.", widget=_secret())
    app_id = _optional("GitHub App ID", "An App and its key stand in for the token.")
    private_key = _optional("GitHub App private key", widget=forms.Textarea({"rows": 3, **_ADDRESS}))
    python = _optional(
        "Python",
        "An interpreter on the worker, in place of a built environment.",
        max_length=limits.ADDRESS_CHARACTERS,
    )
    trusted = forms.BooleanField(
        required=False,
        initial=True,
        help_text="It may use private addresses and this machine's files, and run where there is no sandbox.",
    )

    def __init__(self, user: User, kind: Kind | None, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        self.user, self.kind = user, kind
        self.forge: ConnectionSerializer | None = None
        self.teams = roles.teams_where(user, Role.MAINTAINER)
        self.fields["team"].queryset = self.teams  # type: ignore[attr-defined]
        unused = ["new_team" if self.teams.exists() else "team"]
        unused += [] if user.is_superuser else ["python", "trusted"]
        unused += [] if kind == Kind.GITHUB else ["app_id", "private_key"]
        unused += [] if kind else _FORGE_FIELDS.values()
        for name in unused:
            self.fields.pop(name, None)
        if kind:
            example = FORGES[kind].default_url or "https://gitea.example.com"
            self.fields["repository"].help_text = f"Such as {example}/owner/name."
            self.fields["token"].help_text = f"Comments are posted under its account. {_TOKEN_NEEDS[kind]}"
        else:
            more = " An ssh address or a path on this machine will do too." if user.is_superuser else ""
            private = "For a private one, write https://NAME:TOKEN@HOST/PATH."
            self.fields["repository"].help_text = f"What you would give to git clone. {private}{more}"

    def usual(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in _SELDOM_NEEDED]

    def seldom_needed(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in _SELDOM_NEEDED]

    def shows_seldom_needed(self) -> bool:
        return self.is_bound and any(
            field.errors or field.name in self.changed_data for field in self.seldom_needed()
        )

    def clean(self) -> None:
        if not (repository := self.cleaned_data.get("repository")):
            return
        if self.kind:
            self._clean_forge(repository)
        if not self.user.is_superuser:
            try:
                check_a_member_may_give(repository, forge_url=self.forge_fields.get("url", ""))
            except PermissionDenied as refusal:
                self.add_error("repository", str(refusal))

    @property
    def forge_fields(self) -> dict[str, Any]:
        return dict(self.forge.validated_data) if self.forge else {}

    @property
    def is_trusted(self) -> bool:
        return bool(self.cleaned_data.get("trusted"))

    @transaction.atomic
    def save(self, site_url: str, default_branch: str) -> Project:
        asked = self.cleaned_data
        project = Project.objects.create(
            team=asked.get("team") or teams.create(asked["new_team"], self.user),
            name=asked["name"] or _last_part(asked["repository"]),
            repository=asked["repository"],
            python=asked.get("python", ""),
            trusted=self.is_trusted,
            default_branch=default_branch[: limits.REF_CHARACTERS],
            schedule=Schedule.DAILY,
        )
        if self.forge:
            self.forge.store(project, site_url)
        audit.record(project.team_id, self.user, "project.created", project)
        return project

    def _clean_forge(self, repository: str) -> None:
        typed = {
            theirs: value for theirs, ours in _FORGE_FIELDS.items() if (value := self.cleaned_data.get(ours))
        }
        given = {
            "kind": self.kind,
            "webhook_secret": secrets.token_hex(24),
            **_place(repository, typed),
            **typed,
        }
        forge = ConnectionSerializer(data=given, context={"repository_moves": False})
        if forge.is_valid():
            self.forge = forge
        for theirs, errors in forge.errors.items():
            self.add_error(_FORGE_FIELDS.get(theirs), [str(error) for error in errors])


def _place(repository: str, typed: dict[str, str]) -> dict[str, str]:
    """The forge's address and the repository's name there, as far as the git address tells them."""
    address = without_credentials(repository).rstrip("/").removesuffix(".git")
    if scp := re.fullmatch(r"[\w.-]+@([\w.-]+):(.+)", address):
        return {"url": f"https://{scp[1]}", "repository": scp[2]}
    try:
        parts = urlsplit(address)
    except ValueError:
        return {}
    if not parts.hostname:
        return {}
    # A forge may be served under a path.
    if (root := typed.get("url", "").rstrip("/")) and address.startswith(f"{root}/"):
        return {"repository": address.removeprefix(f"{root}/")}
    url = f"https://{parts.hostname}" if parts.scheme == "ssh" else f"{parts.scheme}://{parts.netloc}"
    return {"url": url, "repository": parts.path.strip("/")}


def _last_part(repository: str) -> str:
    address = without_credentials(repository).rstrip("/").removesuffix(".git").rstrip("/")
    return re.split("[/:]", address)[-1][: limits.NAME_CHARACTERS] or "project"
