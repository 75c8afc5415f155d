"""Reads the files in which a project says what it needs. They are untrusted, and of any shape."""

import codecs
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from packaging.utils import canonicalize_name

from mutweb_engine.errors import UsageError
from mutweb_engine.settings import parse_toml

MAX_FILE_BYTES = 20_000_000

_Kind = TypeVar("_Kind")
_TEST_WORDS = {"test", "tests", "testing", "pytest", "unittest"}
_DEVELOPMENT_WORDS = {"dev", "devel", "develop", "development", "local"}


def content_of(file: Path) -> bytes:
    if not file.is_file():
        return b""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{file.name} is larger than {MAX_FILE_BYTES:,} bytes.", "Make it smaller.")
    return file.read_bytes()


def text_of(file: Path) -> str:
    content = content_of(file)
    # `pip freeze >` writes UTF-16 in PowerShell.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def toml_of(file: Path) -> dict[str, Any]:
    return parse_toml(content_of(file), file.name)


def at(table: object, path: str, kind: type[_Kind]) -> _Kind:
    """The value at a dotted path, or an empty one where it is missing or of another kind."""
    for key in path.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, kind) else kind()


def for_tests(names: Iterable[str]) -> list[str]:
    """Of extras, groups or files: those named for tests, or else those named for development."""
    words = {name: set(canonicalize_name(name.replace("/", "-")).split("-")) for name in names}
    for wanted in (_TEST_WORDS, _DEVELOPMENT_WORDS):
        # `test` says more than `test-gpu` does.
        exact = [
            name for name in words if words[name] - {"requirements", "txt"} <= wanted and words[name] & wanted
        ]
        if found := exact or [name for name in words if words[name] & wanted]:
            return sorted(found)
    return []


def chosen(given: Sequence[str] | None, available: Iterable[str]) -> list[str]:
    """Extras or groups. A name that the settings give may be gone: they can be another commit's."""
    if given is None:
        return for_tests(available)
    return sorted(name for name in available if canonicalize_name(name) in map(canonicalize_name, given))
