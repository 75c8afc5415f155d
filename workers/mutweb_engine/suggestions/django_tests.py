"""What a written test needs in a Django project: leave to use a database, and tidying after it."""

from collections.abc import Sequence

from mutweb_contract.probe_messages import Observation

_MARK = "django_db"


def marks(seen: Observation, others: Sequence[str]) -> list[str]:
    if not seen.databases:
        return list(others)
    aliases = f"(databases={seen.databases})" * (seen.databases != ["default"])
    return [*(each for each in others if each != _MARK), _MARK + aliases]


def tidying(seen: Observation) -> list[tuple[str, str]]:
    """Statements to start with, each after its import. They use pytest's `request`."""
    found = []
    for kind, _, alias in (each.partition(":") for each in seen.left_behind):
        if kind == "cache":
            clear, needed = f"caches[{alias!r}].clear", "from django.core.cache import caches"
            found += [(needed, f"{clear}()"), (needed, f"request.addfinalizer({clear})")]
        elif kind in ("translation", "timezone"):
            found.append((f"from django.utils import {kind}", f"request.addfinalizer({kind}.deactivate)"))
    return found
