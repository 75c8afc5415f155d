"""Plain values that are too long to assert. Where two digests differ, the engine asks for the values."""

from __future__ import annotations

import marshal
import re
import zlib
from collections.abc import Iterator
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE
from mutweb_runner.startup import COPY

#: An address, or a name that is another under pytest.
FLEETING = re.compile(
    rf" at 0x|\b(0x)?(7f|5[56])[0-9a-f]{{10}}\b|(?<![\d.])(1[34]\d{{13}}|9[34]\d{{12}})\b|{SCRIPT_MODULE}"
)
_MOST_BYTES = 300_000
#: Later versions write an object that occurs twice in another way than two equal ones.
_WITHOUT_REFERENCES = 2

is_sent_whole = False


def view(value: Any, about: str) -> Iterator[tuple[str, str, str]]:
    if type(value) not in (str, bytes, list, tuple, dict, set, frozenset):
        return
    try:
        packed = marshal.dumps(value, _WITHOUT_REFERENCES)
    except ValueError:  # It holds more than literals.
        return
    if len(packed) < _MOST_BYTES and COPY.encode() not in packed and b" at 0x" not in packed:
        if not is_sent_whole:
            yield about, "bulk", str(zlib.crc32(packed))
        elif not FLEETING.search(text := repr(set(value) if type(value) is frozenset else value)):
            yield about, "bulk", text
