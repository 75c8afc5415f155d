"""Sending text by e-mail or to a chat's webhook."""

import smtplib
from collections.abc import Sequence
from contextlib import closing, suppress
from urllib.parse import unquote, urlsplit

import httpx
from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from mutweb.forges.deadline import Deadline
from mutweb_engine.addresses import public_addresses
from mutweb_engine.errors import CouldNotMeasure

ANSWER_SECONDS = 15
NO_MAIL_SERVER = ("This server cannot send e-mail.", "Ask an administrator to set MUTWEB_SMTP_URL.")
_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


class NotDelivered(CouldNotMeasure):
    """It surely did not arrive, so another try sends no second copy."""


class MaybeDelivered(CouldNotMeasure):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} did not confirm it.", "If it did not arrive, send it again.")


def send_email(recipients: Sequence[str], subject: str, text: str) -> None:
    with closing(_MailServer()) as server:
        try:
            server.open()
        except OSError as error:
            cause = f"The mail server could not be used ({type(error).__name__})."
            raise NotDelivered(cause, "Ask an administrator to check MUTWEB_SMTP_URL.") from None
        message = EmailMessage(subject, text, to=recipients, headers={"Auto-Submitted": "auto-generated"})
        try:
            server.send_messages([message])
        except (smtplib.SMTPResponseException, smtplib.SMTPRecipientsRefused):
            next_step = "Check the addresses, or ask an administrator to check MUTWEB_EMAIL_FROM."
            raise NotDelivered("The mail server refused it.", next_step) from None
        except OSError:
            raise MaybeDelivered("The mail server") from None


class _MailServer(EmailBackend):
    def __init__(self) -> None:
        try:
            url = urlsplit(settings.SMTP_URL)
            port = url.port or _PORTS[url.scheme]
        except (KeyError, ValueError):
            raise NotDelivered(*NO_MAIL_SERVER) from None
        if not url.hostname or url.scheme not in _PORTS:
            raise NotDelivered(*NO_MAIL_SERVER)
        super().__init__(
            host=url.hostname,
            port=port,
            username=unquote(url.username or ""),
            password=unquote(url.password or ""),
            use_tls=url.scheme == "smtp+tls",
            use_ssl=url.scheme == "smtps",
            timeout=ANSWER_SECONDS,
        )

    def close(self) -> None:
        # The message's fate is known by now.
        with suppress(OSError):
            super().close()


def post_to_chat(address: str, text: str, *, public_only: bool) -> None:
    """No error quotes the address or the answer: one is a secret, and the other may come from anywhere."""
    url = httpx.URL(address)
    try:
        # To the address that was checked, IPv4 first, and past any proxy, which would look the name up anew.
        host = min(public_addresses(url.host), key=lambda each: ":" in each) if public_only else url.host
    except OSError:
        raise NotDelivered(f"{url.host} cannot be found.", "Check the webhook's address.") from None
    try:
        with (
            closing(Deadline()) as deadline,
            httpx.Client(timeout=ANSWER_SECONDS, trust_env=not public_only) as client,
            deadline.within(ANSWER_SECONDS),
            client.stream(
                "POST",
                url.copy_with(host=host),
                headers={"Host": url.netloc.decode(), "User-Agent": "mutweb"},
                json={"text": text, "unfurl_links": False},
                extensions={"sni_hostname": url.raw_host.decode(), "trace": deadline.trace},
            ) as response,
        ):
            status = response.status_code
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise NotDelivered(f"{url.host} cannot be reached.", "Check the webhook's address.") from None
    except (httpx.HTTPError, OSError):
        raise MaybeDelivered(url.host) from None
    if status == 504:
        raise MaybeDelivered(url.host)
    if not 200 <= status < 300:
        raise NotDelivered(f"{url.host} answered {status}.", "Check that the webhook still exists.")
