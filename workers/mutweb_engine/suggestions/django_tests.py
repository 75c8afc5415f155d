"""What a written test needs in a Django project: leave to use a database, and tidying after it."""

from collections.abc import Sequence

from mutweb_contract.probe_messages import Observation

_MARK = "django_db"
_LOCAL_CACHE = "from django.core.cache.backends.locmem import LocMemCache"
_SKIPPING = "It would clear a shared cache."


def marks(seen: Observation, others: Sequence[str]) -> list[str]:
    if not seen.databases:
        return list(others)
    # Django makes no other test database without the default one.
    aliases = f"(databases={sorted({'default', *seen.databases})})" * (seen.databases != ["default"])
    return [*(each for each in others if each != _MARK), _MARK + aliases]


def tidying(seen: Observation) -> list[tuple[str, str]]:
    """Statements to start with, each after its import. They use pytest's `request`."""
    found = []
    for kind, _, alias in (each.partition(":") for each in seen.left_behind):
        if kind == "cache":
            cache = f"caches[{alias!r}]"
            # Its backend may be a server's on another machine.
            guard = f"if not isinstance({cache}, LocMemCache):\n    pytest.skip({_SKIPPING!r})"
            clearing = f"{cache}.clear()\nrequest.addfinalizer({cache}.clear)"
            found += [(_LOCAL_CACHE, guard), ("from django.core.cache import caches", clearing)]
        elif kind in ("translation", "timezone"):
            found.append((f"from django.utils import {kind}", f"request.addfinalizer({kind}.deactivate)"))
    return found
