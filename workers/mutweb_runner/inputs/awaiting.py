"""The one event loop on which an input's statements, and the looks at their values, await."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

_loops: list[Any] = []


def run(work: Callable[[], Any], is_awaited: bool = True) -> Any:
    """Calls `work` while the loop runs, since even plain code may start a task."""
    import asyncio  # Most projects never need it, and it is slow to import.

    async def call() -> Any:
        result = work()
        return await result if is_awaited else result

    if not _loops:
        _loops.append(asyncio.new_event_loop())
    return _loops[0].run_until_complete(call())


def is_waiting(value: Any) -> bool:
    """Awaiting it is its only use. A task or a future may be awaited by another statement too."""
    return inspect.iscoroutine(value) or (isinstance(value, Awaitable) and not hasattr(value, "done"))


async def first_items(items: Any, most: int) -> list[Any]:
    found = []
    async for item in items:
        found.append(item)
        if len(found) >= most:
            break
    return found


def end() -> None:
    """Drops what an input left waiting."""
    while _loops:
        with contextlib.suppress(RuntimeError):
            _loops.pop().close()
