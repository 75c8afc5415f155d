"""The engine's checks on git addresses and refs, for forms and serializers."""

from collections.abc import Callable

from django.core.exceptions import ValidationError

from mutweb_engine import checkout
from mutweb_engine.errors import UsageError


def validate_repository(repository: str) -> None:
    _validate(checkout.check_repository, repository)


def validate_ref(ref: str) -> None:
    _validate(checkout.check_ref, ref)


def _validate(check: Callable[[str], None], value: str) -> None:
    try:
        check(value)
    except UsageError as error:
        raise ValidationError(f"{error.cause} {error.next_step}") from None
