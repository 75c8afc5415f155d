"""Cuts a Python file into the units that change apart, and says which names lead to each and from it.

It reads with `ast`, which is many times faster than LibCST. A file that `ast` rejects is one unit.
"""

import ast
import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from mutweb_engine.source import Source, Unreadable

#: Names that no code can hold. Every unit of code has the first, and every method the second.
ANY_CODE, ANY_METHOD = "<code>", "<method>"

_WORD = re.compile(r"[^\W\d]\w*")
_FILE_NAME = re.compile(r"[\w.-]*\.[\w-]+")
# With these, code can reach what it does not name.
_REFLECTION = frozenset(
    {"eval", "exec", "globals", "__import__", "import_module", "exec_module", "runpy", "resolve_name"}
    | {"attrgetter", "methodcaller", "getmembers", "getsource", "getsourcelines", "getattr_static"}
    | {"__subclasses__", "__globals__", "f_globals", "__getattribute__", "get_objects", "load_entry_point"}
    | {"entry_points", "doctest", "testmod", "DocTestSuite", "subprocess", "Popen", "popen", "check_output"}
    | {"check_call", "getfixturevalue"}
)
_LOOKUPS = frozenset({"getattr", "hasattr", "vars", "dir"})
# Decorators and calls that keep what they are given to themselves.
_HARMLESS = frozenset(
    {"staticmethod", "classmethod", "property", "setter", "getter", "deleter", "cached_property", "cache"}
    | {
        "lru_cache",
        "contextmanager",
        "asynccontextmanager",
        "abstractmethod",
        "overload",
        "override",
        "final",
    }
    | {"dataclass", "field", "total_ordering", "no_grad", "inference_mode", "fixture", "param", "patch"}
    | {"given", "example", "skip", "skipIf", "skipUnless", "expectedFailure"}
)
_PLAIN_BASES = frozenset({"object", "ABC", "Generic", "Protocol"})
# Libraries call these on whatever they are handed.
_PROTOCOLS = frozenset(
    {name for kind in (dict, list, set, str, type(x for x in "")) for name in dir(kind)}
    | {"read", "readline", "readlines", "readinto", "write", "writelines", "flush", "seek", "tell", "fileno"}
    | {"isatty", "closed", "name", "acquire", "release", "put", "filter", "emit", "handle", "run", "_asdict"}
    | {"fit", "predict", "transform", "score", "get_params", "set_params", "shape", "dtype", "to", "step"}
)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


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


@dataclass
class Module:
    #: The whole file, for whatever reads it as text.
    text: Unit
    #: A method comes after its class.
    units: list[Unit] = field(default_factory=list)
    #: The text that runs on import. Any test may depend on it.
    frame: list[str] = field(default_factory=list)
    #: Names that it hands to other code on import, so that anything may call them later.
    escaped: set[str] = field(default_factory=set)
    #: It has a class that learns of its subclasses.
    registers_subclasses: bool = False
    subclasses: set[str] = field(default_factory=set)


def digest_of(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()[:16]


def words_in(text: str) -> set[str]:
    return {*_WORD.findall(text), *(_FILE_NAME.findall(text) if len(text) < 500 else ())}


def as_one_unit(path: str, content: bytes) -> Unit:
    """For code that is not looked into, all its words are names."""
    words = words_in(content.decode(errors="replace"))
    reflects = words & (_REFLECTION | _LOOKUPS | {"__dict__", "modules", "system"})
    lines = range(1, content.count(b"\n") + content.count(b"\r") + 2)
    return Unit(digest_of(path, content), {ANY_CODE}, words | ({ANY_CODE} if reflects else set()), lines)


def module_of(path: str, content: bytes, holds_tests: bool) -> Module:
    text = Unit(digest_of(path, "text", content), set(), set())
    try:
        source = Source(path, content)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.text)
    except (Unreadable, SyntaxError, ValueError, RecursionError, MemoryError):
        whole = as_one_unit(path, content)
        return Module(text, [whole], [whole.digest.hex()], set(whole.mentions), registers_subclasses=True)
    return _Cutter(source, Module(text), holds_tests).cut(tree)


class _Cutter:
    def __init__(self, source: Source, module: Module, holds_tests: bool) -> None:
        self._source = source
        self._holds_tests = holds_tests
        self._module = module
        self._seen: Counter[str] = Counter()
        self._plain_classes = set(_PLAIN_BASES)
        self._harmless = _HARMLESS

    def cut(self, tree: ast.Module) -> Module:
        self._harmless -= {each.name for each in tree.body if isinstance(each, _Function)}
        bound = _mentions(each for each in tree.body if not isinstance(each, _Function | ast.ClassDef))
        for statement in tree.body:
            if isinstance(statement, _Function):
                unit = self._function(statement, "", shadows=not bound.isdisjoint([statement.name, "*"]))
                unit.names.add(statement.name)
                if statement.name.startswith(("__", "pytest_")):
                    self._module.escaped.add(statement.name)
            elif isinstance(statement, ast.ClassDef):
                self._class(statement)
            else:
                self._statement(statement)
        return self._module

    def _unit(self, node: ast.stmt, label: str, mentions: set[str], text: str | None = None) -> Unit:
        self._seen[label] += 1
        text = self._text(node) if text is None else text
        digest = digest_of(self._source.path, label, self._seen[label], text)
        self._module.units.append(unit := Unit(digest, {ANY_CODE}, mentions, _lines(node)))
        return unit

    def _text(self, node: ast.stmt, before: ast.stmt | None = None) -> str:
        lines = _lines(node)
        last = max(_lines(before)[0] - 1, node.lineno) if before else lines[-1]
        return "\n".join(self._source.lines[lines[0] - 1 : last])

    def _statement(self, node: ast.stmt) -> None:
        self._module.frame.append(self._text(node))
        unit = self._unit(
            node, "", set() if isinstance(node, ast.Import | ast.ImportFrom) else _mentions([node])
        )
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
                self._module.escaped |= {f"{word}.py" for word in _mentions([inner])}
            elif isinstance(inner, ast.alias) and inner.asname:
                unit.names.add(inner.asname)
                unit.mentions |= words_in(inner.name) | ({ANY_CODE} if inner.name in _REFLECTION else set())
                unit.mentions |= {ANY_CODE} if inner.name in _LOOKUPS else set()
        if self._has_effects([node]) or "pytestmark" in unit.names:
            self._module.escaped |= unit.mentions

    def _function(self, node: _Function, label: str, shadows: bool) -> Unit:
        unit = self._unit(node, f"{label}.{node.name}", _mentions([node]))
        header = [node.args, *filter(None, [node.returns])]
        header += [part for each in node.decorator_list for part in _arguments(each)]
        if not all(map(self._is_harmless, node.decorator_list)):
            unit.names.add(own := unit.digest.hex())
            self._module.escaped.add(own)
        elif self._has_effects(header):
            self._module.escaped |= _mentions(header)
        elif not shadows:
            return unit
        self._module.frame.append(self._text(node, before=node.body[0]))
        return unit

    def _class(self, node: ast.ClassDef) -> None:
        module, members = self._module, f"{node.name}.*"
        others = [each for each in node.body if not isinstance(each, _Function)]
        header = [*node.bases, *node.keywords, *node.decorator_list]
        text = "\n".join([self._text(node, before=node.body[0]), *map(self._text, others)])
        module.frame.append(text)
        bound = _mentions([*header, *others])
        unit = self._unit(node, node.name, set(bound), text)
        unit.names.add(node.name)
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        is_plain = all(isinstance(base, ast.Name) and base.id in self._plain_classes for base in bases)
        (self._plain_classes.add if is_plain else self._plain_classes.discard)(node.name)
        # A base that is defined elsewhere may call any method, an inherited one too.
        inherited = {f"{word}.*" for word in _mentions(bases)}
        module.units.append(Unit(digest_of(unit.digest, "members"), {members}, inherited))
        unit.mentions |= set() if is_plain else {members}
        escapes = self._has_effects([*header[: len(bases)], *others]) or bool(node.keywords)
        escapes |= not all(map(self._is_harmless, node.decorator_list))
        for method in (each for each in node.body if isinstance(each, _Function)):
            part = self._function(method, node.name, shadows=method.name in bound)
            part.owner = unit
            escapes |= not module.escaped.isdisjoint(part.names - {ANY_CODE})
            module.registers_subclasses |= method.name == "__init_subclass__"
            if self._holds_tests and method.name.startswith("test"):
                part.names.add(method.name)
            elif method.name.startswith("__") or method.name in _PROTOCOLS:
                part.names.add(own := part.digest.hex())
                unit.mentions.add(own)
            else:
                part.names |= {method.name, members, ANY_METHOD}
                part.method = method.name
        module.registers_subclasses |= bool(_mentions(node.keywords) - {"metaclass", "abc", "ABCMeta"})
        module.subclasses |= {node.name} if bases else set()
        module.escaped |= {node.name} if escapes else set()

    def _is_harmless(self, callee: ast.expr) -> bool:
        parts = ast.unparse(callee.func if isinstance(callee, ast.Call) else callee).split(".")
        if len(parts) > 1 and parts[-2] in ("mark", "patch"):
            return True
        # `app.patch` would be a route.
        return parts[-1] in self._harmless and (parts[-1] != "patch" or parts[-2:-1] in ([], ["mock"]))

    def _has_effects(self, nodes: Sequence[ast.AST]) -> bool:
        return any(
            not self._is_harmless(inner)
            if isinstance(inner, ast.Call)
            else isinstance(inner, _Function | ast.ClassDef | ast.AugAssign | ast.NamedExpr | ast.With)
            or (isinstance(inner, ast.Attribute | ast.Subscript) and not isinstance(inner.ctx, ast.Load))
            for node in nodes
            for inner in ast.walk(node)
        )


def _lines(node: ast.stmt) -> range:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return range(first, (node.end_lineno or first) + 1)


def _arguments(decorator: ast.expr) -> list[ast.AST]:
    return [*decorator.args, *decorator.keywords] if isinstance(decorator, ast.Call) else []


def _mentions(nodes: Iterable[ast.AST]) -> set[str]:
    found = set(_names_in(list(nodes)))
    return found | {ANY_CODE} if found & _REFLECTION else found


def _names_in(waiting: list[ast.AST]) -> Iterator[str]:
    while waiting:
        match node := waiting.pop():
            case ast.Expr(value=ast.Constant()):  # A docstring.
                continue
            case ast.Call(func=ast.Name(id=name), args=arguments) if name in _LOOKUPS:
                if not (len(arguments) > 1 and isinstance(arguments[1], ast.Constant)):
                    yield _any_part_of(arguments[0]) if arguments else ANY_CODE
                waiting += arguments
                continue
            case ast.Name(id=name):
                yield ANY_CODE if name in _LOOKUPS - {"dir", "vars"} else name
            case ast.Attribute(value=value, attr=name):
                yield _any_part_of(value) if name == "__dict__" else name
                if isinstance(value, ast.Name) and (value.id, name) in (("sys", "modules"), ("os", "system")):
                    yield ANY_CODE
            case ast.Constant(value=str() | bytes() as text):
                # Only code reflects: the word "exec" in a message does not.
                yield from words_in(text if isinstance(text, str) else text.decode("latin-1")) - _REFLECTION
            case ast.arg(arg=name) | ast.keyword(arg=str() as name):
                yield name
            case ast.alias(name=name) | ast.ImportFrom(module=str() as name):
                yield from name.split(".")
            case ast.MatchClass(kwd_attrs=names):
                yield from names
        waiting += ast.iter_child_nodes(node)


def _any_part_of(subject: ast.expr) -> str:
    return ANY_METHOD if isinstance(subject, ast.Name) and subject.id in ("self", "cls") else ANY_CODE
