"""Reaches the project's Django without importing it into a project that has none."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any


def is_set_up() -> bool:
    return bool(getattr(getattr(sys.modules.get("django.apps"), "apps", None), "ready", False))


def part(name: str) -> Any:
    return import_module(f"django.{name}")


def derives(kind: object, dotted: str) -> bool:
    """Whether it is a class that derives from the one with this name."""
    module, _, name = dotted.rpartition(".")
    base = getattr(sys.modules.get(module), name, None)
    # Not by `isinstance`, which would make a lazy object do its work.
    return base is not None and issubclass(type(kind), type) and base in kind.__mro__  # type: ignore[attr-defined]


def is_a_model(kind: object) -> bool:
    return derives(kind, "django.db.models.Model")
