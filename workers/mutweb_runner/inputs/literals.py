"""Writes a plain value as the literal that a test compares it with."""

from __future__ import annotations

import enum
import math
from typing import Any

from mutweb_runner.inputs.naming import is_own

DEEPEST, MOST_ITEMS = 4, 40
SCALARS = (bool, int, str, bytes)


def literal(value: Any, depth: int) -> tuple[str, bool] | None:
    """With whether it needs `pytest.approx`, which takes no nested data."""
    if value is None:
        return "None", False
    if isinstance(value, enum.Enum):
        return None
    base: Any = next(
        (each for each in (*SCALARS, float, list, tuple, dict, set, frozenset) if isinstance(value, each)),
        None,
    )
    if base is None or (is_own(type(value)) and type(value).__eq__ is not base.__eq__):
        return None
    if base in SCALARS:
        return base.__repr__(value), False
    if base is float:
        is_round = (
            math.isfinite(value) and abs(value) < 1e9 and value == round(value, 2) and (value * 4) % 1 == 0
        )
        return (repr(float(f"{value:.9g}")), not is_round) if math.isfinite(value) else None
    if depth > DEEPEST or len(value) > MOST_ITEMS:
        return None
    parts = [literal(each, depth + 1) for each in (value.values() if base is dict else value)]
    keys = [literal(key, depth + 1) for key in value] if base is dict else []
    if not (all(parts) and all(keys)):
        return None
    texts, has_floats = [part[0] for part in parts if part], any(part[1] for part in parts if part)
    if has_floats and (depth or base in (set, frozenset) or any(text[0] in "[({" for text in texts)):
        return None
    if base is dict:
        return "{" + ", ".join(f"{key[0]}: {text}" for key, text in zip(keys, texts) if key) + "}", has_floats
    if base in (set, frozenset):
        return "{" + ", ".join(sorted(texts)) + "}" if texts else "set()", False
    listed = ", ".join(texts)
    return f"[{listed}]" if base is list else f"({listed}{',' * (len(texts) == 1)})", has_floats
