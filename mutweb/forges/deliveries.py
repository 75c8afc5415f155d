"""A webhook, from its signature to the run that it starts. Nothing here waits for the forge."""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import ValidationError

from mutweb import limits
from mutweb.forges import fields, pulls
from mutweb.forges.base import first_fault
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.forges.records import DefaultBranchPushed, Event, PullChanged, PullDiscussed
from mutweb.runs import lifecycle
from mutweb.runs.models import State, Trigger
from mutweb.runs.storable import storable_text

_REMEMBERED = timedelta(days=30)


class BadSignature(Exception):
    pass


class Malformed(Exception):
    pass


def receive(addressed: Connection, headers: Mapping[str, str], body: bytes, site_url: str) -> str:
    """Gives what became of it, for the forge's log of deliveries."""
    forge = forge_of(addressed)
    if not forge.is_signed(headers, body):
        raise BadSignature
    payload = _payload(body)
    try:
        named = fields.Envelope.model_validate(payload).repository
        connections = _concerned(addressed, named.full_name if named else "", headers, body)
        events = [(each, forge_of(each).event(headers, payload)) for each in connections]
    except ValidationError as error:
        raise Malformed(first_fault(error)) from None
    key = next((headers[name] for name in forge.delivery_headers if headers.get(name)), "")
    outcomes = [_accept(connection, event, storable_text(key), site_url) for connection, event in events]
    return outcomes[0] if outcomes else f"Ignored: this project's repository is {addressed.repository}."


def _payload(body: bytes) -> dict[str, Any]:
    try:
        # GitHub's default is a form with the JSON in one field.
        payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except (ValueError, KeyError, RecursionError):
        raise Malformed("it is not JSON") from None
    if not isinstance(payload, dict):
        raise Malformed("it is not a JSON object")
    return payload


def _concerned(addressed: Connection, name: str, headers: Mapping[str, str], body: bytes) -> list[Connection]:
    if not addressed.app_id or not name:
        return [addressed] if name.lower() in ("", addressed.repository.lower()) else []
    # An App has one webhook for all its repositories. Each project still checks with its own secret.
    same_app = Connection.objects.filter(app_id=addressed.app_id, repository__iexact=storable_text(name))
    return [each for each in same_app if forge_of(each).is_signed(headers, body)]


@transaction.atomic
def _accept(connection: Connection, event: Event | None, key: str, site_url: str) -> str:
    # Writing this row first also makes one project's deliveries take turns.
    connection.last_delivery_at = timezone.now()
    if urlsplit(connection.site_url).hostname in ("localhost", "127.0.0.1", "::1"):
        connection.site_url = site_url
    connection.save(update_fields=["last_delivery_at", "site_url"])
    if event is None:
        return "Ignored: mutweb has no use for this event."
    if key:
        connection.deliveries.filter(received_at__lt=timezone.now() - _REMEMBERED).delete()
        if not connection.deliveries.get_or_create(key=key[: limits.NAME_CHARACTERS])[1]:
            return "Ignored: it was delivered before."
    match event:
        case PullChanged():
            pulls.hear(connection, event)
        case PullDiscussed():
            pulls.wake(connection.pulls.filter(number=event.number))
        case DefaultBranchPushed():
            project = connection.project
            if project.paused or not project.score_on_merge:
                return "Ignored: the project is paused, or does not score merges."
            if project.default_branch and event.branch not in ("", project.default_branch):
                return f"Ignored: the project scores {project.default_branch}."
            if not project.default_branch and len(event.branch) <= limits.REF_CHARACTERS:
                project.default_branch = storable_text(event.branch)
                project.save(update_fields=["default_branch"])
            _score(connection, event)
    return "Accepted."


def _score(connection: Connection, push: DefaultBranchPushed) -> None:
    if connection.pushes.filter(Q(after=push.after) | Q(before=push.after)).exists():
        return  # Scored already, or overtaken by a later push.
    # One that has started is left to end, or a busy branch would never get a score.
    for waiting in connection.pushes.filter(after=push.before, run__state=State.QUEUED).values_list("run"):
        lifecycle.cancel(waiting[0], "A newer push to the default branch took its place.")
    run = lifecycle.submit(connection.project, None, push.after, trigger=Trigger.MERGE)
    connection.pushes.create(before=push.before, after=push.after, run=run)
