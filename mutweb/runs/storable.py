"""Tested code can produce values that Postgres refuses: NUL, lone surrogates, NaN and infinity."""

import math
import re
from typing import Any

_REFUSED_CHARACTERS = re.compile("[\0\ud800-\udfff]")


def storable_text(text: str) -> str:
    return _REFUSED_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def storable_json(value: Any) -> Any:
    match value:
        case str():
            return storable_text(value)
        case float() if not math.isfinite(value):
            return None
        case dict():
            return {storable_json(key): storable_json(item) for key, item in value.items()}
        case list() | tuple():
            return [storable_json(item) for item in value]
    return value
