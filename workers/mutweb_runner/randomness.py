"""Seeds `random` for each test, so that a verdict does not depend on luck. A project's own seed wins."""

from __future__ import annotations

import os
import random
import zlib
from typing import Any

from mutweb_contract.messages import function_of

_seed = random.seed
_project_seeded = False


def notice_seeding() -> None:
    def seed(a: Any = None, *args: Any, **options: Any) -> None:
        global _project_seeded
        _project_seeded = a is not None
        _seed(a, *args, **options)

    random.seed = seed


def seed_for(test: str) -> None:
    if not _project_seeded:
        _seed(zlib.crc32(function_of(test).encode(errors="replace")))


def carried_state() -> Any:
    """What one test's draws hand on to the next."""
    return random.getstate() if _project_seeded else None


def fork() -> int:
    """Python seeds `random` anew in a child, which would undo a seed set in conftest.py."""
    state = carried_state()
    pid = os.fork()
    if pid == 0 and state:
        random.setstate(state)
    return pid
