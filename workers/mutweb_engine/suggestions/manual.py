"""Which of a project's functions and classes its own docs name. What they name, users rely on."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from mutweb_engine.sandbox import files
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.scripts import Parsed

ENDINGS = (".md", ".rst")
#: These name whatever was worked on, and promise nothing.
_NO_MANUAL = re.compile(
    r"(?i)(^|/)\.?(change(s|_?logs?|set)|history|news|whats?[-_]?new|release|licen[cs]e|contributing)"
)
_MOST_FILES, _MOST_BYTES = 400, 300_000
#: Docs that name less of the public code, as an application's do, say nothing by leaving a name out.
_THOROUGH = 0.2


class Manual:
    def __init__(self, root: Path, paths: Iterable[str], hints: Hints, subfolder: Path = Path()) -> None:
        top_level = {owner or name for _, owner, name in hints.places} | hints.classes.keys()
        self._classes = set(hints.classes)
        self._named: set[str] = set()
        known = top_level | hints.signatures.keys()
        manual = [each for each in paths if not _NO_MANUAL.search(str(Path(each).relative_to(subfolder)))]
        for path in manual[:_MOST_FILES]:
            text = files.read(root, path, _MOST_BYTES).decode(errors="replace")
            self._named |= known.intersection(re.findall(r"\w+", text))
        public = {name for name in top_level if name[0] != "_"}
        is_thorough = len(public & self._named) >= _THOROUGH * len(public)
        self._left_out = top_level - self._named if is_thorough else set()

    def describes(self, scope: str) -> bool:
        """A special method is described with its class, and an inner function with the one around it."""
        outer, _, inner = scope.partition(".")
        method = inner.partition(".")[0] if outer in self._classes else ""
        return (method if method and not method.startswith("__") else outer) in self._named

    def leaves_out_a_name_of(self, script: Parsed) -> bool:
        """One that it imports, or takes from a module. Its own variables and their methods are not meant."""
        imported = {each.rpartition(" ")[2].partition(".")[0] for each in script.script.imports}
        names = (script.text(each) for each in script.nodes if isinstance(each, ast.Name | ast.Attribute))
        return any(
            last in self._left_out and [*before, last][0] in imported and self._classes.isdisjoint(before)
            for *before, last in (name.split(".") for name in names)
            if all(map(str.isidentifier, before))
        )
