"""pytest-django's test database. Where it is in memory, it is made once and each fork gets a copy.

Other wide fixtures are built in each trial: what they hold may be shared between forks, or go stale.
"""

from __future__ import annotations

import sys
import warnings
from typing import Any

_FIXTURE = "django_db_setup"


def is_stock(fixture: Any) -> bool:
    return getattr(fixture.func, "__module__", "").partition(".")[0] in ("pytest_django", "_pytest")


def is_extended_by(fixture: Any) -> bool:
    """A project's own is set up after the stock one that it asks for."""
    return fixture.argname == _FIXTURE and not is_stock(fixture)


def was_made_in_memory_by(fixture: Any) -> bool:
    if fixture.argname != _FIXTURE or "django.db" not in sys.modules:
        return False
    connections = sys.modules["django.db"].connections.all()
    return all(each.vendor == "sqlite" and each.is_in_memory_db() for each in connections)


def make(session: Any) -> None:
    """As the suite's first test would."""
    first, state = session.items[0], session._setupstate
    state.setup(session)
    # pytest serves only a test that is being set up.
    state.stack[first] = [], None
    with warnings.catch_warnings():
        first._request.getfixturevalue(_FIXTURE)
    del state.stack[first]
