"""Cuts a Python file into the units that change apart, and says which names lead to each and from it.

It reads with `ast`, which is many times faster than LibCST. A file that `ast` rejects is one unit.
"""

import ast
import builtins
import hashlib
import re
import sys
import warnings
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from mutweb_engine.code.reuse.effects import Effects, Function
from mutweb_engine.code.reuse.names import (
    ANY_CODE,
    ANY_METHOD,
    ANY_TEST_CODE,
    LOOKUPS,
    REFLECTION,
    as_attribute,
    as_whole,
    mentions_of,
    words_in,
)
from mutweb_engine.source import Source, Unreadable, lines_of

_PLAIN_BASES = frozenset({"object", "ABC", "Generic", "Protocol"})
# Subclassing one of these tells nobody.
_QUIET_BASES = frozenset(
    {name for name, value in vars(builtins).items() if isinstance(value, type)} - {"type"}
    | {"TestCase", "Enum", "IntEnum", "StrEnum", "NamedTuple", "TypedDict", "Module"}
)
# Libraries read these modules, and these names in any module, though no code of the project mentions them.
_READ_BY_LIBRARIES = re.compile(r".*(settings|conf|urls).*")
_HOLDS_THE_VERSION = re.compile(r"_*(version|about)_*")
_SPECIAL_NAMES = re.compile(r"__(?!version).*|pytest.*|urlpatterns")
# Libraries call these on whatever they are handed.
_PROTOCOLS = frozenset(
    {name for kind in (dict, list, set, str, type(x for x in "")) for name in dir(kind)}
    | {"read", "readline", "readlines", "readinto", "write", "writelines", "flush", "seek", "tell", "fileno"}
    | {"isatty", "closed", "name", "acquire", "release", "put", "filter", "emit", "handle", "run", "_asdict"}
    | {"fit", "predict", "transform", "score", "get_params", "set_params", "shape", "dtype", "to", "step"}
)


@dataclass(eq=False)
class Unit:
    digest: bytes
    #: Code that holds one of these may run it.
    names: set[str]
    mentions: set[str]
    lines: range = range(0)
    #: The class of a method.
    owner: "Unit | None" = None
    #: The name of a method that is no test and that Python itself does not call.
    method: str = ""
    #: All of a function that counts for code which names it and does not run it.
    head: "Unit | None" = None


@dataclass
class Module:
    #: The whole file, for whatever reads it as text.
    text: Unit
    #: A method comes after its class.
    units: list[Unit] = field(default_factory=list)
    #: The text that may do more on import than bind a name. Any test may depend on it.
    frame: list[str] = field(default_factory=list)
    #: The top-level packages that it imports, but for the standard library.
    imports: set[str] = field(default_factory=set)
    #: Names that it hands to other code on import, so that anything may call them later.
    escaped: set[str] = field(default_factory=set)
    #: It has a class that learns of its subclasses.
    registers_subclasses: bool = False
    subclasses: set[str] = field(default_factory=set)


def digest_of(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()[:16]


def as_one_unit(path: str, content: bytes) -> Unit:
    """For code that is not looked into, all its words are names."""
    words = words_in(content.decode(errors="replace"))
    reflects = words & (REFLECTION | LOOKUPS | {"__dict__", "modules", "system"})
    lines = range(1, content.count(b"\n") + content.count(b"\r") + 2)
    words |= set(map(as_attribute, words))
    words |= {ANY_CODE, ANY_TEST_CODE} if reflects else set()
    return Unit(digest_of(path, content), {ANY_CODE}, words, lines)


def module_of(path: str, content: bytes, holds_tests: bool) -> Module:
    text = Unit(digest_of(path, "text", content), set(), set())
    try:
        source = Source(path, content)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.text)
    except (Unreadable, SyntaxError, ValueError, RecursionError, MemoryError):
        whole = as_one_unit(path, content)
        return Module(text, [whole], [whole.digest.hex()], set(whole.mentions), registers_subclasses=True)
    return _Cutter(source, Module(text), holds_tests, Effects(tree)).cut(tree)


class _Cutter:
    def __init__(self, source: Source, module: Module, holds_tests: bool, effects: Effects) -> None:
        self._source = source
        self._holds_tests = holds_tests
        self._module = module
        self._seen: Counter[str] = Counter()
        self._plain_classes = set(_PLAIN_BASES)
        self._effects = effects
        self._place = PurePosixPath(source.path)
        self._imported: dict[str, list[Unit]] = {}
        self._is_configuration = bool(_READ_BY_LIBRARIES.fullmatch(source.path))

    def cut(self, tree: ast.Module) -> Module:
        if not _HOLDS_THE_VERSION.fullmatch(self._place.stem):
            self._is_configuration |= not any(isinstance(each, Function | ast.ClassDef) for each in tree.body)
        bound = mentions_of(each for each in tree.body if not isinstance(each, Function | ast.ClassDef))
        for statement in tree.body:
            if isinstance(statement, Function):
                unit = self._function(statement, "", shadows=not bound.isdisjoint([statement.name, "*"]))
                unit.names.add(statement.name)
                if statement.name.startswith(("__", "pytest_")):
                    self._module.escaped.add(statement.name)
            elif isinstance(statement, ast.ClassDef):
                self._class(statement)
            elif isinstance(statement, ast.Import | ast.ImportFrom):
                self._import(statement)
            else:
                self._statement(statement)
        self._tie_to_imports()
        wholes = {as_whole(name) for name in self._place.with_suffix("").parts if name != "__init__"}
        for unit in self._module.units:
            unit.names |= set() if unit.owner else wholes
        if self._holds_tests:
            self._set_apart_as_tests()
        return self._module

    def _set_apart_as_tests(self) -> None:
        """A name that the project computes leads to no test module, so a new test renews little."""
        for unit in self._module.units:
            is_a_test = unit.head and any(name.startswith("test") for name in unit.names)
            unit.names -= {ANY_CODE, ANY_METHOD}
            unit.names |= set() if is_a_test else {ANY_TEST_CODE}
        for mentions in [self._module.escaped, *(unit.mentions for unit in self._module.units)]:
            mentions |= {ANY_TEST_CODE} if ANY_CODE in mentions else set()

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        """Each name is a unit, so that importing one more changes nothing for the others."""
        own = self._place.parent.name if self._place.stem == "__init__" else self._place.stem
        dotted, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        origin = dotted.rpartition(".")[2] or (self._place.parts[-1 - level : -level] or [""])[0]
        self._module.escaped |= {f"{word}.py" for word in mentions_of([node])}
        for alias in node.names:
            package = "" if level else (dotted or alias.name).partition(".")[0]
            self._module.imports |= {package} - sys.stdlib_module_names - {"", "pytest"}
            leads_to = {f"{origin}:{alias.name}"}
            if alias.name == "*" or package == "__future__":
                self._module.frame.append(self._text(node))
                self._module.escaped |= leads_to
                continue
            if alias.asname:
                leads_to |= _behind_alias(alias) | (
                    {ANY_CODE} if alias.name in REFLECTION | LOOKUPS else set()
                )
            name = alias.asname or alias.name.partition(".")[0]
            same_name = self._imported.setdefault(name, [])
            digest = digest_of(self._source.path, dotted, level, alias.name, name, len(same_name))
            same_name.append(
                Unit(digest, {ANY_CODE, as_attribute(name), f"{own}:{name}", f"{own}:*"}, leads_to)
            )
            if _READ_BY_LIBRARIES.fullmatch(self._source.path) or _SPECIAL_NAMES.fullmatch(name):
                self._module.frame.append(digest.hex())
                self._module.escaped |= {name, *leads_to}

    def _tie_to_imports(self) -> None:
        """A plain name means this module's import of it, and no other module's."""
        for unit in [*self._module.units, *(each.head for each in self._module.units if each.head)]:
            for name in unit.mentions & self._imported.keys():
                unit.mentions |= {each.digest.hex() for each in self._imported[name]}
        for name, units in self._imported.items():
            for unit in units:
                unit.names.add(unit.digest.hex())
                self._module.escaped |= {unit.digest.hex()} if name in self._module.escaped else set()
            self._module.units += units

    def _unit(self, node: ast.stmt, label: str, mentions: set[str], text: str | None = None) -> Unit:
        self._seen[label] += 1
        text = self._text(node) if text is None else text
        digest = digest_of(self._source.path, label, self._seen[label], text)
        self._module.units.append(unit := Unit(digest, {ANY_CODE}, mentions, lines_of(node)))
        return unit

    def _text(self, node: ast.stmt, before: ast.stmt | None = None) -> str:
        lines = lines_of(node)
        last = max(lines_of(before)[0] - 1, node.lineno) if before else lines[-1]
        return "\n".join(self._source.lines[lines[0] - 1 : last])

    def _statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            self._unit(node, "__doc__", set()).names.add("__doc__")
            return
        if not self._only_binds(node):
            self._module.frame.append(self._text(node))
        # Numbered among those that bind the same name, since the last of them wins.
        label = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else ""
        unit = self._unit(node, label, mentions_of([node]) - ({label} & {"__all__"}))
        if (
            isinstance(node, ast.If)
            and ast.unparse(node.test) == "__name__ == '__main__'"
            and not node.orelse
        ):
            return  # Whatever starts a program depends on all code.
        for inner in ast.walk(node):
            if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
                unit.names.add(inner.id)
            elif isinstance(inner, ast.Import | ast.ImportFrom):
                self._module.escaped |= {f"{word}.py" for word in mentions_of([inner])}
            elif isinstance(inner, ast.alias) and inner.asname:
                unit.names.add(inner.asname)
                unit.mentions |= _behind_alias(inner) | ({ANY_CODE} if inner.name in REFLECTION else set())
                unit.mentions |= {ANY_CODE} if inner.name in LOOKUPS else set()
        if self._effects.are_in([node]) or "pytestmark" in unit.names:
            self._module.escaped |= unit.mentions

    def _only_binds(self, node: ast.stmt) -> bool:
        if (
            self._is_configuration
            or not isinstance(node, ast.Assign | ast.AnnAssign)
            or self._effects.are_in([node])
        ):
            return False
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return all(isinstance(each, ast.Name) and not _SPECIAL_NAMES.fullmatch(each.id) for each in targets)

    def _function(self, node: Function, label: str, shadows: bool) -> Unit:
        label = f"{label}.{node.name}"
        unit = self._unit(node, label, mentions_of([node]))
        header = [node.args, *filter(None, [node.returns])]
        # Calling a generator function runs none of it.
        yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
        outside = [
            *map(ast.dump, [*node.decorator_list, *header]),
            type(node),
            ast.get_docstring(node),
            yields,
        ]
        digest = digest_of(self._source.path, label, self._seen[label], outside)
        unit.head = Unit(digest, set(), mentions_of([*node.decorator_list, *header]))
        header += [part for each in node.decorator_list for part in _arguments(each)]
        if not all(map(self._effects.is_harmless, node.decorator_list)):
            unit.names.add(own := digest.hex())
            self._module.escaped.add(own)
        elif self._effects.are_in(header):
            self._module.escaped |= mentions_of(header)
        elif not shadows:
            return unit
        self._module.frame.append(self._text(node, before=node.body[0]))
        return unit

    def _class(self, node: ast.ClassDef) -> Unit:
        module, members = self._module, f"{node.name}.*"
        inner = [each for each in node.body if isinstance(each, ast.ClassDef)]
        others = [each for each in node.body if not isinstance(each, Function | ast.ClassDef)]
        header = [*node.bases, *node.keywords, *node.decorator_list]
        text = "\n".join([self._text(node, before=node.body[0]), *map(self._text, others)])
        bound = mentions_of([*header, *others])
        unit = self._unit(node, node.name, set(bound), text)
        unit.names.add(node.name)
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        is_plain = all(isinstance(base, ast.Name) and base.id in self._plain_classes for base in bases)
        (self._plain_classes.add if is_plain else self._plain_classes.discard)(node.name)
        # A base that is defined elsewhere may call any method, an inherited one too.
        inherited = {f"{word}.*" for word in mentions_of(bases)}
        module.units.append(Unit(digest_of(unit.digest, "members"), {members}, inherited))
        unit.mentions |= set() if is_plain else {members}
        escapes = self._effects.are_in([*header[: len(bases)], *others]) or bool(node.keywords)
        escapes |= not all(map(self._effects.is_harmless, node.decorator_list))
        for each in inner:
            visible = set(self._plain_classes)
            nested = self._class(each)
            nested.names.add(own := nested.digest.hex())
            unit.mentions.add(own)
            self._plain_classes = visible
        for method in (each for each in node.body if isinstance(each, Function)):
            part = self._function(method, node.name, shadows=method.name in bound)
            part.owner = unit
            escapes |= not module.escaped.isdisjoint(part.names - {ANY_CODE})
            module.registers_subclasses |= method.name == "__init_subclass__"
            if self._holds_tests and method.name.startswith("test"):
                part.names.add(method.name)
            elif method.name.startswith("__") or method.name in _PROTOCOLS:
                part.names.add(own := (part.head or part).digest.hex())
                unit.mentions.add(own)
            else:
                part.names |= {method.name, members, ANY_METHOD}
                # The project may be handed one, and compute the names of its methods.
                unit.mentions |= {members} if self._holds_tests else set()
                part.method = method.name
        module.registers_subclasses |= bool(mentions_of(node.keywords) - {"metaclass", "abc", "ABCMeta"})
        module.subclasses |= {node.name} if bases else set()
        module.escaped |= {node.name} if escapes else set()
        is_quiet = all(ast.unparse(base).rpartition(".")[2] in _QUIET_BASES | _PLAIN_BASES for base in bases)
        if escapes or self._is_configuration or not (is_plain or is_quiet):
            module.frame += [text, *(self._text(each) for each in inner)]
        return unit


def _behind_alias(alias: ast.alias) -> set[str]:
    return {*words_in(alias.name), as_whole(alias.name.rpartition(".")[2])}


def _arguments(decorator: ast.expr) -> list[ast.AST]:
    return [*decorator.args, *decorator.keywords] if isinstance(decorator, ast.Call) else []
