"""The random generators of numpy and torch, which draw without a call that Python sees."""

from __future__ import annotations

import gc
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_made_on_import: list[Any] = []


@contextmanager
def noted_on_import() -> Iterator[None]:
    """Whatever holds them: a module, a class, a table or a default."""
    gc.freeze()  # Only what is made from now on is looked through.
    yield
    homes = [vars(sys.modules[name]) for name in ("numpy.random", "torch") if name in sys.modules]
    if kinds := [home[name] for home in homes for name in ("Generator", "RandomState") if name in home]:
        # The collector does not list torch's, but it does their holders.
        holders, wanted = gc.get_objects(), set(map(id, kinds))
        found = {
            id(each): each for each in [*holders, *gc.get_referents(*holders)] if id(type(each)) in wanted
        }
        _made_on_import[:] = found.values()


def states() -> list[Any]:
    """Of those and the shared ones."""
    torch = sys.modules.get("torch")
    shared = filter(None, [sys.modules.get("numpy.random"), torch and torch.default_generator])
    found = (
        each.get_state() if hasattr(each, "get_state") else each.bit_generator.state
        for each in [*shared, *_made_on_import]
    )
    return [each.tolist() if hasattr(each, "tolist") else pickle.dumps(each) for each in found]
