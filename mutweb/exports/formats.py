"""The formats by name. Each writer is imported when it is used, so that `mutweb --help` can list them."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mutweb.exports.document import Document


@dataclass(frozen=True)
class Format:
    description: str
    suffix: str
    media_type: str
    module: str

    def write(self, document: "Document") -> bytes:
        text: str = import_module(f"mutweb.exports.{self.module}").write(document)
        # A path or a test's name may hold bytes that are no UTF-8.
        return text.encode(errors="replace")


FORMATS = {
    "stryker": Format(
        "Stryker's mutation-testing-report JSON", "stryker.json", "application/json", "stryker"
    ),
    "sarif": Format("SARIF 2.1.0", "sarif", "application/sarif+json", "sarif"),
    "csv": Format("CSV", "csv", "text/csv", "spreadsheet"),
    "html": Format("one self-contained HTML page", "html", "text/html", "page"),
}
