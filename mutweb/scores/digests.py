"""When weekly digests go out. The row is the whole queue, and moving its date is a worker's claim."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from mutweb.projects import encryption
from mutweb.projects.models import Project
from mutweb.scores import delivery, digest_text
from mutweb.scores.models import Digest
from mutweb_engine.errors import MutwebError

logger = logging.getLogger(__name__)

#: On Mondays, in UTC.
HOUR = 8
ATTEMPTS = 4
MINUTES_BETWEEN_TRIALS = 5
_RETRY = timedelta(hours=1)

CANNOT_SEND_NOW = (
    f"No digest is set up, or one was tried in the last {MINUTES_BETWEEN_TRIALS} minutes. "
    "Save an address, or wait a little."
)


def next_monday(after: datetime) -> datetime:
    monday = (after - timedelta(days=after.weekday())).replace(hour=HOUR, minute=0, second=0, microsecond=0)
    return monday if monday > after else monday + timedelta(weeks=1)


def send_soon(project: Project) -> bool:
    """Besides the weekly one, to try the addresses."""
    now = timezone.now()
    rested = Q(tried_at=None) | Q(tried_at__lt=now - timedelta(minutes=MINUTES_BETWEEN_TRIALS))
    return bool(project.digests.filter(rested).update(due_at=now, failures=0))


def send_due() -> None:
    for digest in Digest.objects.filter(due_at__lte=timezone.now()).select_related("project"):
        now = timezone.now()
        # The claim comes first: a worker that dies now loses one digest, and none is sent twice.
        if Digest.objects.filter(pk=digest.pk, due_at=digest.due_at).update(
            due_at=next_monday(now), tried_at=now
        ):
            _try(digest)


def _try(digest: Digest) -> None:
    same = Digest.objects.filter(pk=digest.pk, encrypted_address=digest.encrypted_address)
    try:
        _send(digest)
    except MutwebError as error:
        logger.warning("The %s was not sent: %s", digest, error.cause)
        same.update(problem=f"{error.cause} {error.next_step}", failures=0)
        if isinstance(error, delivery.NotDelivered) and digest.failures + 1 < ATTEMPTS:
            same.update(due_at=timezone.now() + _RETRY, failures=digest.failures + 1)
    except Exception as error:
        cause = f"mutweb itself failed, with {type(error).__name__}."
        same.update(problem=f"{cause} Ask an administrator to read the worker's log.")
        raise
    else:
        same.update(sent_at=timezone.now(), failures=0, problem="")


def _send(digest: Digest) -> None:
    address, site_url = encryption.decrypt(digest.encrypted_address), settings.PUBLIC_URL or digest.site_url
    by_email = digest.channel == Digest.Channel.EMAIL
    quote = digest_text.plain if by_email else digest_text.for_chat
    subject, text = (
        digest_text.subject(digest.project, quote),
        digest_text.body(digest.project, site_url, quote),
    )
    if by_email:
        delivery.send_email(address.split(", "), subject, text)
    else:
        delivery.post_to_chat(address, f"{subject}\n\n{text}", public_only=not digest.trusted)
