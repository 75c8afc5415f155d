"""The random generators of numpy and torch, which draw without a call that Python sees."""

from __future__ import annotations

import gc
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

_made_on_import: list[Any] = []


@contextmanager
def noted_on_import() -> Iterator[None]:
    """Whatever holds them: a module, a class, a table or a default."""
    gc.freeze()  # Only what is made from now on is looked through.
    yield
    if "numpy" in sys.modules:
        import_module("numpy.random")  # Else its first use would, too late for a seed.
    homes = [vars(sys.modules[name]) for name in ("numpy.random", "torch") if name in sys.modules]
    if kinds := [home[name] for home in homes for name in ("Generator", "RandomState") if name in home]:
        # The collector does not list torch's, but it does their holders.
        holders, wanted = gc.get_objects(), set(map(id, kinds))
        found = {
            id(each): each for each in [*holders, *gc.get_referents(*holders)] if id(type(each)) in wanted
        }
        _made_on_import[:] = [each for each in found.values() if each not in shared().values()]


def shared() -> dict[str, Any]:
    """By library, those that its plain functions draw from."""
    found = {
        "torch": getattr(sys.modules.get("torch"), "default_generator", None),
        "numpy": getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None),
    }
    return {library: each for library, each in found.items() if each is not None}


def shared_states() -> dict[str, bytes]:
    return {library: _state_of(each) for library, each in shared().items()}


def own_states() -> list[bytes]:
    """Of those that were made on import."""
    return [*map(_state_of, _made_on_import)]


def states() -> list[Any]:
    """Of all."""
    return [*shared_states().values(), *own_states()]


def _state_of(generator: Any) -> bytes:
    state = generator.get_state() if hasattr(generator, "get_state") else generator.bit_generator.state
    return bytes(state.tolist()) if hasattr(state, "tolist") else pickle.dumps(state)
