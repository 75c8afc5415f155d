"""A set of live objects, and a quick way to tell whether any of them has changed."""

from __future__ import annotations

import gc
import opcode
import os
import pickle
import random
import sys
import types
import zlib
from collections.abc import Container, Iterable
from functools import cache
from operator import is_
from typing import Any

from mutweb_runner.startup import COPY, inside

_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_IMPORT_NAME = opcode.opmap["IMPORT_NAME"]
_MAX_BUFFER_BYTES = 4_000_000
_REGISTRY_DEPTH, _MAX_REGISTRY_SIZE = 4, 5000

# By the qualified name of the nearest base class that is written in C.
_CONSTANT = {
    *("NoneType", "bool", "int", "float", "complex", "str", "bytes", "range", "ellipsis", "code"),
    *("NotImplementedType", "getset_descriptor", "member_descriptor", "method_descriptor"),
    *("wrapper_descriptor", "classmethod_descriptor", "_tuplegetter", "_abc_data", "traceback"),
    *("Pattern", "Match", "Struct", "Decimal", "date", "time", "datetime", "timedelta", "timezone"),
    *("ZoneInfo", "GenericAlias", "UnionType", "Union", "TypeVar", "TypeVarTuple", "ParamSpec"),
    *("TypeAliasType", "itemgetter", "attrgetter", "methodcaller", "ufunc", "dtype", "device", "PyCapsule"),
    *("ReferenceType", "weakref", "ProxyType", "CallableProxyType", "_ArrayFunctionDispatcher"),
}
_HOLDERS = {
    *("tuple", "frozenset", "slice", "method", "method-wrapper", "builtin_function_or_method"),
    *("property", "classmethod", "staticmethod", "mappingproxy", "dict_keys", "dict_values", "dict_items"),
}
# The garbage collector can list all that these hold.
_CONTAINERS = {
    *("object", "dict", "list", "set", "deque", "OrderedDict", "defaultdict", "cell", "partial"),
    *("SimpleNamespace", "tzinfo", "_local"),
}
# Through these, everything is reachable; `process_state` covers logging.
_FRAMEWORKS = ("_pytest", "pluggy", "logging", "_frozen_importlib", "typing", "__future__", "mutweb_")
# Their containers are caches, or are for `process_state` to watch.
_NOISY = {"sys", "os", "re", "warnings", "linecache", "threading", "unittest", "pytest", *_FRAMEWORKS}
# Python and unittest keep their own books in modules and classes.
_BOOKKEEPING = {
    *("__builtins__", "__warningregistry__", "__slotnames__", "__annotations__", "__annotations_cache__"),
    *("tearDown_exceptions", "_class_cleanups", "last_exc", "last_value", "last_type", "last_traceback"),
    *("stdin", "stdout", "stderr", "_", "unraisablehook", "excepthook", "tempdir", "_name_sequence"),
}


def is_project_module(module: Any) -> bool:
    file = vars(module).get("__file__") if issubclass(type(module), types.ModuleType) else None
    return isinstance(file, str) and _is_project_file(file)


@cache
def _is_project_file(file: str) -> bool:
    return os.path.isabs(file) and inside(os.path.normpath(file), COPY)


class Region:
    """All that is reachable from some roots, short of other projects' modules, classes and globals."""

    def __init__(self, roots: Iterable[Any], outside: Container[int]) -> None:
        """`outside` holds the ids of objects that are watched elsewhere."""
        self._outer = outside
        self._seen: dict[int, Any] = {}
        self._containers: list[Any] = []
        self._namespaces: list[dict[str, Any]] = []
        self._opaque: list[Any] = []
        self._foreign: list[dict[str, Any]] = []
        #: The project's own objects that can change, by id.
        self.mutable: dict[int, Any] = {}
        #: Modules that functions import for themselves, which may not be loaded yet.
        self.imported: set[str] = set()
        self.extend(roots)

    def __contains__(self, object_id: object) -> bool:
        return object_id in self._seen

    def extend(self, roots: Iterable[Any]) -> None:
        pending = list(roots)
        while pending:
            item = pending.pop()
            if id(item) not in self._seen and id(item) not in self._outer:
                self._seen[id(item)] = item
                pending += self._take(item)
        self._registries = [found for namespace in self._foreign for found in _registries(namespace)]
        self._registered = gc.get_referents(*self._registries)
        self._held = gc.get_referents(*self._containers)
        self._bound = gc.get_referents(*self._namespaces)
        self._named = self._names_and_values()
        self._summaries = [_summary(item) for item in self._opaque]

    def changed(self) -> bool:
        held, bound = gc.get_referents(*self._containers), gc.get_referents(*self._namespaces)
        same = _identical(held, self._held) and self._summaries == [_summary(item) for item in self._opaque]
        same = same and _identical(gc.get_referents(*self._registries), self._registered)
        if same and _identical(bound, self._bound):
            return False
        same = same and _identical(self._names_and_values(), self._named)
        own = [namespace for namespace in self._namespaces if id(namespace) in self.mutable]
        self.extend(held + [value for namespace in own for value in _values(namespace)])
        return not same

    def _names_and_values(self) -> list[Any]:
        return [value for namespace in self._namespaces for value in _values(namespace)]

    def _take(self, item: Any) -> list[Any]:
        """Files an object under how to watch it, and gives what it leads to."""
        kind = type(item)
        if issubclass(kind, types.ModuleType):
            return self._take_namespace(vars(item), enter=is_project_module(item))
        if issubclass(kind, type):
            if not _is_project_class(item):
                return []
            return [*item.__bases__, kind, *self._take_namespace(gc.get_referents(vars(item))[0], enter=True)]
        if kind is types.FunctionType:
            ours = _is_project_file(item.__code__.co_filename)
            named = self._take_namespace(item.__globals__, enter=ours)
            if ours:
                imported = _imported_names(item.__code__)
                self.imported |= imported
                named += map(sys.modules.get, imported)
            return [item.__defaults__, item.__kwdefaults__, item.__closure__, vars(item), *named]
        # The generator behind `random.choice` is for `process_state` to watch.
        base = None if item is random._inst else _native_base(kind)
        if base is None or (base in _CONSTANT and not _is_project_class(kind)):
            return []
        attributes = _attributes(item)
        if base in _CONSTANT:
            return [kind, *attributes]
        if base not in _HOLDERS:
            self.mutable[id(item)] = item
            self._containers.append(item)
            if base not in _CONTAINERS and not issubclass(kind, BaseException):
                self._opaque.append(item)
        if base in ("generator", "coroutine", "frame"):
            return []
        return [kind, *attributes, *gc.get_referents(item)]

    def _take_namespace(self, namespace: dict[str, Any], enter: bool) -> list[Any]:
        if id(namespace) in self._seen or id(namespace) in self._outer:
            return []
        self._seen[id(namespace)] = namespace
        self._namespaces.append(namespace)
        if not enter:
            name = str(namespace.get("__name__"))
            if name.partition(".")[0] in _NOISY:
                return []
            self._foreign.append(namespace)
            # Its half that is written in C, as _csv is csv's.
            return [sys.modules.get(f"_{name}")]
        self.mutable[id(namespace)] = namespace
        return _values(namespace)


def _imported_names(code: types.CodeType) -> set[str]:
    names = set(code.co_names) if _IMPORT_NAME in code.co_code[::2] else set()
    return names.union(*(_imported_names(inner) for inner in code.co_consts if type(inner) is types.CodeType))


def _registries(namespace: dict[str, Any]) -> list[Any]:
    """The containers near the top of another project's module, such as csv's dialects."""
    found: dict[int, Any] = {}
    level = [value for name, value in list(namespace.items()) if not name.startswith("__")]
    for _ in range(_REGISTRY_DEPTH):
        below = []
        for item in level:
            kind = type(item)
            if kind in (dict, list, set) and id(item) not in found and len(item) < _MAX_REGISTRY_SIZE:
                found[id(item)] = item
                below += gc.get_referents(item)
            elif kind is tuple:
                below += item
            elif _native_base(kind) == "object":
                below += _attributes(item)
        level = below
    return list(found.values())


def _identical(these: list[Any], those: list[Any]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


def _values(namespace: dict[str, Any]) -> list[Any]:
    return [value for name, value in list(namespace.items()) if name not in _BOOKKEEPING]


def _attributes(item: Any) -> list[Any]:
    try:
        return [object.__getattribute__(item, "__dict__")]
    except (AttributeError, TypeError):
        return []


def _is_project_class(kind: type) -> bool:
    module = vars(kind).get("__module__")
    return isinstance(module, str) and is_project_module(sys.modules.get(module))


_native_bases: dict[int, tuple[type, str | None]] = {}


def _native_base(kind: type) -> str | None:
    """The name of the nearest base class that is written in C; None for a framework's class."""
    if id(kind) not in _native_bases:
        framework = str(vars(kind).get("__module__")).startswith(_FRAMEWORKS) and not _is_project_class(kind)
        names = [base.__name__ for base in kind.__mro__ if _is_native(base) and base.__name__ != "Generic"]
        _native_bases[id(kind)] = kind, None if framework else "dtype" if "dtype" in names else names[0]
    return _native_bases[id(kind)][1]


def _is_native(kind: type) -> bool:
    made_by_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    return made_by_c or not kind.__flags__ & _HEAP_TYPE or bool(kind.__flags__ & _IMMUTABLE_TYPE)


def _summary(item: Any) -> Any:
    """A value that changes when an object with hidden contents does. Unknown kinds always differ."""
    base = _native_base(type(item))
    try:
        if base in ("lock", "RLock", "count"):
            return repr(item)
        if base == "_lru_cache_wrapper":
            return item.cache_info()
        if base == "ContextVar":
            return id(item.get(None))
        if base in ("TensorBase", "_TensorBase"):
            return item._version, item.data_ptr(), item.requires_grad, id(item.grad) if item.is_leaf else 0
        if base == "TextIOWrapper":
            return item.name
        # Pickling a class of the project could run a mutant.
        if _is_project_class(type(item)) or getattr(item, "nbytes", 0) > _MAX_BUFFER_BYTES:
            return object()
        return zlib.crc32(pickle.dumps(item))
    except Exception:
        return object()
