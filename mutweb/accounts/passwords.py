"""A limit on guessing passwords, wherever one is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.utils import timezone

from mutweb.accounts.models import PasswordAttempt, User

MOST_ATTEMPTS = 10
MINUTES = 5
TOO_MANY = "too_many_attempts"


@contextmanager
def attempt(username: str) -> Iterator[None]:
    """Around a check that raises when the password is wrong. Unknown names count too, to look alike."""
    PasswordAttempt.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
    username = username[:150]
    # Stored before the slow check, so that guesses sent at once count one another.
    this = PasswordAttempt.objects.create(username=username)
    earlier = PasswordAttempt.objects.filter(username=username)
    if earlier.count() > MOST_ATTEMPTS:
        this.delete()
        raise ValidationError(
            f"There were {MOST_ATTEMPTS} wrong passwords for this name. Try again in {MINUTES} minutes.",
            code=TOO_MANY,
        )
    yield
    earlier.delete()


def confirm(user: User, password: str) -> None:
    with attempt(user.username):
        if not user.check_password(password):
            raise ValidationError("That is not your current password.")
