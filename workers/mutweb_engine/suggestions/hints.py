"""What the source tells about inputs: signatures, type hints, and the values that each name is given."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mutweb_engine.sandbox import files
from mutweb_engine.source import MAX_SOURCE_BYTES

Function = ast.FunctionDef | ast.AsyncFunctionDef

#: A function's path, its class if it has one, and its name.
Place = tuple[str, str, str]

_FOR_HELPERS = re.compile(r"(^|/)(util(s|ities)?|helpers?|\w*compat|_[a-z]\w*)(/|\.py$)")
_MOST_FILES, _MOST_VALUES, _LONGEST_VALUE = 400, 30, 120


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: ast.expr | None = None
    default: ast.expr | None = None
    keyword_only: bool = False


@dataclass
class Signature:
    name: str
    parameters: list[Parameter]
    #: It takes `**kwargs`, which may reach any function.
    is_open: bool = False
    is_property: bool = False
    #: The name of its `*args`.
    rest: str | None = None


@dataclass
class Class:
    path: str
    bases: list[str]
    methods: dict[str, Signature] = field(default_factory=dict)
    #: Of an enum.
    members: list[str] = field(default_factory=list)
    #: Of a Django model, each with the name of its class.
    fields: dict[str, str] = field(default_factory=dict)


class Hints:
    """Names are not resolved: whatever has the name may be meant. A wrong guess costs one try."""

    def __init__(self, root: Path, sources: Iterable[str], tests: Iterable[str]) -> None:
        self.trees: dict[str, ast.Module] = {}
        self.signatures: dict[str, list[Signature]] = defaultdict(list)
        self.classes: dict[str, Class] = {}
        #: By parameter or attribute: the source of literals that it is given or compared with.
        self.values: dict[str, list[str]] = defaultdict(list)
        #: By module-level name.
        self.constants: dict[str, list[ast.expr]] = defaultdict(list)
        #: By function, the keywords that any call gives it.
        self.keywords: dict[str, dict[str, None]] = defaultdict(dict)
        #: By function, the names that it uses; and each function's path, class and name.
        self.words: dict[str, set[str]] = defaultdict(set)
        self.places: list[Place] = []
        self.functions: dict[str, list[Function]] = defaultdict(list)
        #: Names that a test uses, that an `__all__` lists, or that an `__init__.py` imports.
        #: Where that has no `__all__`, all its names count.
        self._offered: set[str] = set()
        #: The same, without those of the tests.
        self._exported: set[str] = set()
        self._tested_attributes: set[str] = set()
        for is_source, paths in ((True, sources), (False, tests)):
            for path in list(dict.fromkeys(paths))[:_MOST_FILES]:
                with (
                    suppress(SyntaxError, ValueError, RecursionError, MemoryError),
                    warnings.catch_warnings(action="ignore"),
                ):
                    tree = ast.parse(files.read(root, path, MAX_SOURCE_BYTES))
                    if is_source:
                        self.trees[path] = tree
                        self._read_definitions(path, tree)
                    else:
                        attributes = (each for each in ast.walk(tree) if isinstance(each, ast.Attribute))
                        self._tested_attributes |= {each.attr for each in attributes}
                    self._read_values(tree)
                    self._read_offered(tree, is_front=not is_source or path.endswith("__init__.py"))
            self._exported = set(self._offered) if is_source else self._exported

    def constructor(self, name: str) -> Signature | None:
        return next(
            (each.methods["__init__"] for each in self.lineage(name) if "__init__" in each.methods), None
        )

    def lineage(self, name: str) -> list[Class]:
        names = [name]
        for each in names:
            names += (
                [base for base in self.classes[each].bases if base not in names]
                if each in self.classes
                else []
            )
        return [self.classes[each] for each in names if each in self.classes]

    def of_callee(self, name: str) -> list[Signature]:
        return [*self.signatures.get(name, ()), *filter(None, [self.constructor(name)])]

    def heirs(self, name: str) -> list[str]:
        """Itself, and the public classes that derive from it."""
        return [each for each in self._families.get(name, ()) if each == name or each[0] != "_"]

    def is_internal(self, name: str) -> bool:
        """A constant, or a function or class that the project uses, which it neither offers nor tests."""
        return (name in self._helpers or name in self.constants) and name not in self._offered

    def is_plumbing(self, name: str) -> bool:
        """A helper from a module of helpers, which a library does not offer, even if it tests it."""
        is_a_library = any((owner or function) in self._exported for _, owner, function in self.places)
        homes = [path for path, owner, function in self.places if (owner or function) == name]
        is_kept_back = is_a_library and name in self._helpers and name not in self._exported
        return is_kept_back and all(map(_FOR_HELPERS.search, homes))

    def is_bookkeeping(self, attribute: str) -> bool:
        """One that the project stores, and that is no property and is read by no test."""
        is_read = attribute in self._tested_attributes or attribute in self.signatures
        return attribute in self._stored_attributes and not is_read

    @cached_property
    def imports_time(self) -> bool:
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        return any(
            (isinstance(each, ast.ImportFrom) and each.module == "time")
            or (isinstance(each, ast.Import) and "time" in (alias.name for alias in each.names))
            for each in nodes
        )

    @cached_property
    def _stored_attributes(self) -> set[str]:
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        return {
            each.attr for each in nodes if isinstance(each, ast.Attribute) and type(each.ctx) is ast.Store
        }

    @cached_property
    def _families(self) -> dict[str, list[str]]:
        names, found = {id(each): name for name, each in self.classes.items()}, defaultdict(list)
        for name in self.classes:
            for each in self.lineage(name):
                found[names[id(each)]].append(name)
        return found

    @cached_property
    def _helpers(self) -> set[str]:
        used = {word for name, words in self.words.items() for word in words if word != name}
        return used & {owner or name for _, owner, name in self.places}

    def _read_offered(self, tree: ast.Module, is_front: bool) -> None:
        lists = (value for node in tree.body for name, value in assigned_by(node) if name == "__all__")
        listed = {
            str(each.value) for one in lists for each in ast.walk(one) if isinstance(each, ast.Constant)
        }
        self._offered |= listed
        for node in ast.walk(tree) if is_front else ():
            if isinstance(node, ast.alias) or not listed:
                self._offered.add(
                    node.name if isinstance(node, ast.alias | Function | ast.ClassDef) else last_name(node)
                )

    def _read_function(self, path: str, owner: str, node: Function) -> Signature:
        self.signatures[node.name].append(signature := signature_of(node, is_method=bool(owner)))
        self.words[node.name].update(filter(None, map(last_name, ast.walk(node))))
        self.functions[node.name].append(node)
        self.places.append((path, owner, node.name))
        return signature

    def _read_definitions(self, path: str, tree: ast.Module) -> None:
        for node in top_level(tree.body):
            if isinstance(node, Function):
                self._read_function(path, "", node)
            elif isinstance(node, ast.ClassDef):
                self.classes[node.name] = self._read_class(path, node)
            for name, value in assigned_by(node):
                self.constants[name].append(value)

    def _read_class(self, path: str, node: ast.ClassDef) -> Class:
        found = Class(path, [last_name(base) for base in node.bases])
        fields = [
            Parameter(each.target.id, each.annotation, each.value)
            for each in node.body
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
        ]
        if fields and (node.decorator_list or "NamedTuple" in found.bases):
            found.methods["__init__"] = Signature("__init__", fields)
        for member in node.body:
            if isinstance(member, Function):
                found.methods[member.name] = self._read_function(path, node.name, member)
            for name, value in assigned_by(member):
                self.constants[name].append(value)
                found.fields |= {name: last_name(value)} if last_name(value).endswith("Field") else {}
                found.members += (
                    [name] if any(base.endswith(("Enum", "Flag")) for base in found.bases) else []
                )
        return found

    def _read_values(self, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.keyword) and node.arg:
                self._note(node.arg, node.value)
            elif isinstance(node, ast.Compare):
                other = node.comparators[0]
                is_choice = isinstance(node.ops[0], ast.In | ast.NotIn) and isinstance(
                    other, ast.Tuple | ast.List | ast.Set
                )
                for value in getattr(other, "elts", ()) if is_choice else [other]:
                    self._note(last_name(node.left).lstrip("_"), value)
            elif isinstance(node, ast.Call):
                self.keywords[last_name(node)] |= {each.arg: None for each in node.keywords if each.arg}
                for signature in self.of_callee(last_name(node.func))[:2]:
                    for parameter, value in zip(signature.parameters, node.args, strict=False):
                        self._note(parameter.name, value)

    def _note(self, name: str, value: ast.expr) -> None:
        if name and len(self.values[name]) < _MOST_VALUES and is_literal(value):
            text = ast.unparse(value)
            self.values[name] += (
                [text] if len(text) < _LONGEST_VALUE and text not in self.values[name] else []
            )


def signature_of(node: Function, is_method: bool) -> Signature:
    arguments, decorators = node.args, [last_name(each) for each in node.decorator_list]
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    found = [
        Parameter(each.arg, each.annotation, default)
        for each, default in zip(positional, defaults, strict=True)
    ]
    found = found[1:] if is_method and "staticmethod" not in decorators else found
    found += [
        Parameter(each.arg, each.annotation, default, keyword_only=True)
        for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    ]
    is_property = any(name.endswith(("property", "setter")) for name in decorators)
    starred = arguments.vararg.arg if arguments.vararg else None
    return Signature(node.name, found, bool(arguments.kwarg), is_property, starred)


def last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call | ast.Subscript):
        return last_name(node.func if isinstance(node, ast.Call) else node.value)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True


def assigned_by(node: ast.AST) -> list[tuple[str, ast.expr]]:
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [(last_name(target), node.value) for target in targets if last_name(target)]
    return []


def top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield from top_level([*node.body, *node.orelse]) if isinstance(node, ast.If | ast.Try) else [node]
