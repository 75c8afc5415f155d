"""A project's settings as one flat record, which the page and the API both read, check and save."""

import math
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import getaddresses
from typing import Any

import httpx
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from mutweb.accounts import audit
from mutweb.accounts.models import User
from mutweb.forges.models import Connection
from mutweb.projects import encryption
from mutweb.projects.models import Project
from mutweb.projects.validators import validate_ref
from mutweb.scores import digests
from mutweb.scores.delivery import NO_MAIL_SERVER
from mutweb.scores.models import Digest, Scoring
from mutweb_engine.addresses import PrivateAddress, public_addresses

MOST_RECIPIENTS = 20
RECIPIENTS_CHARACTERS = 5000
_OF_PROJECT = ("default_branch", "schedule", "score_on_merge")
_CHANNELS = {"digest_emails": Digest.Channel.EMAIL, "digest_webhook": Digest.Channel.WEBHOOK}


def current(project: Project) -> dict[str, Any]:
    """Without the webhook's address, which is never given back."""
    connection, emails = getattr(project, "connection", None), ""
    if digest := project.digests.filter(channel=Digest.Channel.EMAIL).first():
        # The digest's own problem tells of a wrong key, and this page is where the addresses are given again.
        with suppress(encryption.WrongKey):
            emails = encryption.decrypt(digest.encrypted_address)
    return {
        **{name: getattr(project, name) for name in _OF_PROJECT},
        "change_threshold": connection.threshold if connection else None,
        "project_threshold": Scoring.of(project).threshold,
        "digest_emails": emails,
    }


def changes(project: Project, user: User, asked: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the asked values that are new, tidied. The error names each field that is wrong."""
    checks: dict[str, Callable[[Any], Any]] = {
        "default_branch": _branch,
        "change_threshold": lambda value: _change_threshold(project, value),
        "project_threshold": _threshold,
        "digest_emails": _emails,
        "digest_webhook": lambda address: _webhook(address, user),
    }
    before, found, errors = current(project), {}, {}
    for name, value in asked.items():
        try:
            if name not in before or value != before[name]:
                found[name] = checks[name](value) if name in checks and value not in ("", None) else value
        except ValidationError as error:
            errors[name] = error
    if errors:
        raise ValidationError(errors)
    return found


@transaction.atomic
def save(project: Project, user: User, changed: Mapping[str, Any], site_url: str) -> None:
    own = [name for name in _OF_PROJECT if name in changed]
    for name in own:
        setattr(project, name, changed[name])
    project.save(update_fields=own)
    if "change_threshold" in changed:
        Connection.objects.filter(project=project).update(threshold=changed["change_threshold"])
    if "project_threshold" in changed:
        Scoring.objects.update_or_create(
            project=project, defaults={"threshold": changed["project_threshold"]}
        )
    for name in _CHANNELS.keys() & changed.keys():
        _save_digest(project, user, _CHANNELS[name], changed[name], site_url)
    if changed:
        said = (name if name in _CHANNELS else f"{name} = {value}" for name, value in changed.items())
        audit.record(project.team_id, user, "project.settings_changed", f"{project}: {', '.join(said)}")


@transaction.atomic
def set_badge(project: Project, user: User, *, on: bool) -> Scoring:
    """Turning it on again gives a new address, and ends the old one."""
    key = secrets.token_urlsafe(24) if on else ""
    audit.record(project.team_id, user, "badge.issued" if on else "badge.revoked", project)
    return Scoring.objects.update_or_create(project=project, defaults={"badge_key": key})[0]


def _save_digest(project: Project, user: User, channel: Digest.Channel, address: str, site_url: str) -> None:
    if not address:
        project.digests.filter(channel=channel).delete()
        return
    fields = {
        "encrypted_address": encryption.encrypt(address),
        "host": httpx.URL(address).host if channel == Digest.Channel.WEBHOOK else "",
        "trusted": user.is_superuser,
        "site_url": site_url,
        "due_at": digests.next_monday(timezone.now()),
        "failures": 0,
        "problem": "",
    }
    project.digests.update_or_create(channel=channel, defaults=fields)


def _branch(name: str) -> str:
    validate_ref(name)
    return name.removeprefix("refs/heads/")


def _threshold(value: float) -> float:
    if math.isnan(value) or not 0 <= value <= 100:
        raise ValidationError("Give a percentage from 0 to 100.")
    return value


def _change_threshold(project: Project, value: float) -> float:
    if not hasattr(project, "connection"):
        raise ValidationError("It decides a commit status, and this project has no forge. Connect one first.")
    return _threshold(value)


def _emails(text: str) -> str:
    if not settings.SMTP_URL:
        raise ValidationError(" ".join(NO_MAIL_SERVER))
    found: dict[str, str] = {}
    # As typed, or as copied from a mail program: `Ada <ada@example.com>; bob@example.com`.
    for part in filter(None, map(str.strip, re.findall(r'(?:"[^"]*"|[^,;\r\n])+', text))):
        for address in [getaddresses([part])[0][1]] if "<" in part else part.split():
            try:
                validate_email(address)
            except ValidationError:
                raise ValidationError(f"{part[:80]!r} is no e-mail address. Correct or remove it.") from None
            found.setdefault(address.casefold(), address)
    if len(found) > MOST_RECIPIENTS:
        raise ValidationError(f"The limit is {MOST_RECIPIENTS} addresses. Use a mailing list.")
    return ", ".join(found.values())


def _webhook(address: str, user: User) -> str:
    try:
        url = httpx.URL(address)
        is_sound = url.scheme in ("http", "https") and url.host.encode("idna") and 0 < (url.port or 1) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        is_sound = False
    if not is_sound or re.search(r"\s", address):
        raise ValidationError("Give the webhook's whole address, starting with https://.")
    if not user.is_superuser:
        try:
            # This is only the early word. A name can change, so each delivery checks again.
            with suppress(OSError):
                public_addresses(url.host)
        except PrivateAddress:
            raise ValidationError(
                f"{url.host} is on a private network. Give a public address, or ask an administrator."
            ) from None
    return address
