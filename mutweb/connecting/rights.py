"""The addresses that only an administrator may give a project."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.core.exceptions import PermissionDenied

from mutweb_engine.addresses import PrivateAddress, public_addresses
from mutweb_engine.checkout import is_local


def check_a_member_may_give(repository: str, python: str = "", forge_url: str = "") -> None:
    if is_local(repository) or python:
        raise PermissionDenied(
            "Only an administrator can give a local path or `python`. Give a git URL alone, or ask one."
        )
    for url in (repository, forge_url):
        try:
            # This is only the early word. A name can change, so each request checks again.
            with suppress(OSError, ValueError):
                if host := urlsplit(url).hostname:
                    public_addresses(host)
        except PrivateAddress as error:
            raise PermissionDenied(f"{error.cause} {error.next_step}") from None
