"""Who is a member of the repository, and the user that holds such a member's votes."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from mutweb.accounts.models import User
from mutweb.forges.base import Forge
from mutweb.forges.models import Account, Connection
from mutweb.forges.records import Person
from mutweb.runs.storable import storable_text

#: Without this, a stranger's reactions would cost requests on every visit.
_BELIEVED_FOR = timedelta(minutes=5)


def role_of(forge: Forge, person: Person) -> int:
    accounts = forge.connection.accounts
    account = accounts.filter(remote_id=person.id, checked_at__gt=timezone.now() - _BELIEVED_FOR).first()
    if account is None:
        account, _ = accounts.update_or_create(remote_id=person.id, defaults={"role": forge.role_of(person)})
    return account.role


@transaction.atomic
def voter(connection: Connection, person: Person) -> User:
    account = Account.objects.select_for_update().get(connection=connection, remote_id=person.id)
    if account.user is None:
        # No real user's name can hold a space, so this one cannot be taken or added to a team.
        name = f"{storable_text(person.login)[:100]} ({connection.get_kind_display()} {account.pk})"
        account.user = User.objects.create_user(name, is_active=False)
        account.save(update_fields=["user"])
    return account.user
