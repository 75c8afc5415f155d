"""Plain values that are too long to assert. Where two digests differ, the engine asks for the values."""

from __future__ import annotations

import marshal
import os
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE
from mutweb_runner.startup import COPY

#: A prefix outside a virtual environment is as common a word as `/usr`.
_INSTALLED = [sys.executable, os.path.dirname(os.__file__), *{sys.prefix} - {sys.base_prefix}]
PYTHONS_PLACE = re.compile("|".join(re.escape(each) for each in _INSTALLED if each))
#: An address, a name that is another under pytest, or the place of this machine's Python.
FLEETING = re.compile(
    rf" at 0x|\b(0x)?(7f|5[56])[0-9a-f]{{10}}\b|(?<![\d.])(1[34]\d{{13}}|9[34]\d{{12}})\b|{SCRIPT_MODULE}"
    f"|{PYTHONS_PLACE.pattern}"
)
_MOST_BYTES = 300_000

is_sent_whole = False


def view(value: Any, about: str) -> Iterator[tuple[str, str, str]]:
    if type(value) not in (str, bytes, list, tuple, dict, set, frozenset):
        return
    try:
        size = len(marshal.dumps(value))
    except ValueError:  # It holds more than literals.
        return
    text = ascii(set(value) if type(value) is frozenset else value) if size < _MOST_BYTES else ""
    if 0 < len(text) < _MOST_BYTES and COPY not in text and " at 0x" not in text:
        if not is_sent_whole:
            yield about, "bulk", str(zlib.crc32(text.encode()))
        elif not FLEETING.search(text):
            yield about, "bulk", text
