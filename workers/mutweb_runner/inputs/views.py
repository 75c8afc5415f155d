"""What a test could assert about a value, as expressions and the literals that they equal."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import enum
import inspect
import io
import sys
import zlib
from collections import OrderedDict
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sized
from dis import opname
from functools import partial
from itertools import islice
from pathlib import PurePath
from types import FunctionType
from typing import Any

from mutweb_contract.probe_messages import AWAITED, RAISED, SCRIPT_FILE, SCRIPT_MODULE, STREAMED, WORKING
from mutweb_runner.inputs import arrays, awaiting, bulk, lacks
from mutweb_runner.inputs.in_django import objects
from mutweb_runner.inputs.literals import DEEPEST, MOST_ITEMS, SCALARS, literal
from mutweb_runner.inputs.members import attributes, getters, importable_name, is_public, offers
from mutweb_runner.inputs.naming import is_own, is_private, path_of
from mutweb_runner.startup import COPY

_MOST_ATTRIBUTES, _LONGEST = 30, 240
_MOST_HOPS, _MOST_PARTS = 2, 4
#: A class that is its own iterator often has no end, and works hard for each item.
_MOST_STEPS = 10
_COMMAND_RESULTS = ("click.testing.Result", "typer.testing.Result")

#: An expression, a kind of `Fact`, and a value.
View = tuple[str, str, str]


def views(value: Any, about: str, depth: int = 0) -> Iterator[View]:
    try:
        yield from _views(value, about, depth)
    except Exception:  # Looking at the project's objects runs its code.
        return


def attempted(parts: Iterable[objects.Part], depth: int = 0) -> Iterator[View]:
    with contextlib.suppress(Exception):
        for about, get in parts:
            yield from views(get(), about, depth + 1)


def raised(about: str, error: BaseException) -> Iterator[View]:
    if lacks.are_behind(error, ends_the_input=about in WORKING):
        return
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code if last else None
    deliberate = is_own(type(error)) or (
        code
        and last
        and (code.co_filename == SCRIPT_FILE or path_of(code.co_filename))
        and opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    )
    name = importable_name(type(error))
    yield about, "raises" if deliberate and name != "builtins:AssertionError" else "fails", name
    # Python and libraries reword their own messages from release to release.
    if deliberate and (said := steady_text(error)) and len(said) < _LONGEST:
        yield about, "says", repr(said)


def carried(error: BaseException) -> Iterator[View]:
    """The attributes of one of the project's own exceptions."""
    kind: Any = type(error)
    for name in dict.fromkeys([*vars(error), *attributes(kind)]) if is_own(kind) else ():
        if is_public(name):
            with contextlib.suppress(Exception):
                yield from views(getattr(error, name), f"{RAISED}.{name}", 1)


def is_plain(value: Any) -> bool:
    """Looking at it runs none of the project's code."""
    if type(value) in (list, tuple):
        return all(type(each) in SCALARS for each in value[:MOST_ITEMS])
    return type(value) in (*SCALARS, float, type(None), FunctionType) or arrays.is_of_a_library(value)


def receivers(value: Any, name: str) -> Iterator[tuple[str, list[str]]]:
    """It and its public parts, where a method could be called on them: each with the project's classes."""
    parts = {name: value}
    if type(value) in (list, tuple) and value:
        parts[f"{name}[0]"] = value[0]
    elif is_own(type(value)) and not isinstance(value, type):
        with contextlib.suppress(Exception):
            held = (each for each in vars(value).items() if is_public(each[0]) and is_own(type(each[1])))
            parts.update((f"{name}.{key}", each) for key, each in islice(held, _MOST_PARTS))
    elif type(value) is FunctionType:
        # As a cache's `cache_info`.
        attached = (each for each in vars(value).items() if is_public(each[0]))
        parts.update((f"{name}.{key}", each) for key, each in islice(attached, _MOST_PARTS))
    for about, part in parts.items():
        if type(part) is partial or (type(part) is FunctionType and part.__code__.co_filename != SCRIPT_FILE):
            yield about, ["function"]
        elif classes := [each.__name__ for each in type(part).__mro__ if is_own(each)]:
            yield about, classes


def hidden(values: Iterable[Any], most: int = 300) -> int:
    parts, waiting = [], [(value, 0) for value in values]
    for value, depth in islice(waiting, most):
        if type(value) in (*SCALARS, float, type(None)):
            parts.append(str(value)[:100] if not isinstance(value, int) else str(value % 2**32))
        elif arrays.is_of_a_library(value):
            parts.append(arrays.outline(value))
        elif depth < DEEPEST:
            inner = getattr(value, "__dict__", None) if is_own(type(value)) else value
            inner = inner.values() if isinstance(inner, dict) else inner
            if isinstance(inner, (list, tuple, type({}.values()))):
                waiting += [(each, depth + 1) for each in islice(inner, MOST_ITEMS)]
                parts.append(f"<{len(inner)}>")
    return zlib.crc32(ascii(parts).encode())


def _views(value: Any, about: str, depth: int) -> Iterator[View]:
    kind: Any = type(value)
    if cells := value if kind is arrays.Cells else arrays.as_singles(value):
        yield about, "cells", cells
        return
    if isinstance(value, enum.Enum):
        yield f"{about}.name", "equals", repr(value.name)
        return
    if isinstance(value, PurePath) and COPY in str(value):
        yield from _with_a_path(str(value), f"str({about})")
        return
    if plain := literal(value, 0):
        text, has_floats = plain
        if steady_text(text) is None:
            if COPY in text:
                yield from _with_a_path(value if kind is str else text, about, is_text=kind is str)
            elif bulk.PYTHONS_PLACE.search(text):
                yield from _with_a_path(text, about, is_text=False)
            return
        if len(text) <= _LONGEST:
            yield about, "near" if has_floats else "equals", text
            if isinstance(value, OrderedDict):
                yield from views(list(value), f"list({about})", depth)
            if not is_own(kind):
                return
    if about == "{}" and inspect.isroutine(value):
        yield f"callable({about})", "equals", "True"
    if not depth and _is_a_wrapper(value):
        yield from _wrapper(value, about)
    yield from bulk.view(value, about) if not plain or len(plain[0]) > _LONGEST else ()
    if depth > DEEPEST or inspect.isroutine(value) or inspect.ismodule(value):
        return
    if isinstance(value, type):
        yield f"{about}.__name__", "equals", repr(value.__name__)
        yield from _made_class(value, about) if not depth and value.__module__ == SCRIPT_MODULE else ()
    elif kind in (str, bytes):
        yield f"len({about})", "equals", str(len(value))
    elif any(each.__name__ == "NonCallableMock" for each in kind.__mro__):
        yield from _calls_of(value, about, depth)
    elif about == "{}" and awaiting.is_waiting(value):
        yield from _attempt(lambda: awaiting.run(lambda: value), AWAITED, depth)
    elif about == "{}" and isinstance(value, AsyncIterable) and not isinstance(value, Iterable):
        yield from _stream(value, depth)
    elif (parts := objects.parts_of(value, about)) is not None:
        yield from _django_object(value, about, parts, depth)
    elif arrays.is_one(value):
        yield from _parts(arrays.parts(value, about, depth), depth)
    elif issubclass(kind, getattr(sys.modules.get("torch.optim"), "Optimizer", ())) and not is_own(kind):
        yield from views(value.param_groups, f"{about}.param_groups", depth)
    elif (full_name := f"{kind.__module__}.{kind.__name__}") == "xml.etree.ElementTree.Element":
        written = sys.modules[kind.__module__].tostring(value, encoding="unicode")
        yield from views(written, f"ElementTree.tostring({about}, encoding='unicode')", depth + 1)
    elif full_name in _COMMAND_RESULTS:
        yield from _command_result(value, about, depth)
    elif isinstance(value, ast.AST):
        yield from views(ast.unparse(value), f"ast.unparse({about})", depth + 1)
    elif kind in (io.StringIO, io.BytesIO):
        yield from views(value.getvalue(), f"{about}.getvalue()", depth + 1)
    elif isinstance(value, io.IOBase) and not is_own(kind):
        yield f"{about}.closed", "equals", repr(value.closed)
    else:
        if kind.__module__ != "builtins" or kind is float:
            yield from _object(value, about, depth)
        if arrays.is_a_module(value) and not depth:
            yield from _parts(arrays.state_of(value, about), depth=2)
        elif not plain or len(plain[0]) > _LONGEST:
            yield from _items(value, about, depth)


def _with_a_path(text: str, about: str, is_text: bool = True) -> Iterator[View]:
    """Only what follows the project's folder is the same on another machine."""
    yield about, "local", str(zlib.crc32(ascii(bulk.FLEETING.sub("", text.replace(COPY, ""))).encode()))
    if is_text and "/" in text.rpartition(COPY)[2] and not text.endswith("/"):
        yield from views(text.rsplit("/", 1)[-1], f"{about}.rsplit('/', 1)[-1]")


def _is_a_wrapper(value: Any) -> bool:
    """A function that the project made at run time, as its decorators do."""
    if type(value) is not FunctionType:
        return is_own(type(value)) and "__wrapped__" in getattr(value, "__dict__", ())
    is_offered = offers(value.__module__, value)
    return value.__code__.co_filename != SCRIPT_FILE and (value.__module__ == SCRIPT_MODULE or not is_offered)


def _wrapper(function: Any, about: str) -> Iterator[View]:
    """What it takes over from the function that it wraps."""
    if function.__module__ == SCRIPT_MODULE:
        yield f"({about}.__module__ == __name__)", "equals", "True"
        yield from views(function.__name__, f"{about}.__name__", 1)
        yield from _docstring(function, about)
        yield from views(str(inspect.signature(function)), f"str(inspect.signature({about}))", 1)
    for name, part in (
        list(vars(function).items())[:_MOST_ATTRIBUTES] if type(function) is FunctionType else ()
    ):
        yield from views(part, f"{about}.{name}", 1) if is_public(name) else ()


def _made_class(kind: type, about: str) -> Iterator[View]:
    """What the project's metaclass or base made of a class that the input defines."""
    makers = (type(kind), *kind.__mro__)
    if any(is_own(each) and each.__module__ != SCRIPT_MODULE for each in makers):
        for name, member in list(vars(kind).items())[:_MOST_ATTRIBUTES]:
            if is_public(name) and not hasattr(member, "__get__"):
                yield from views(member, f"{about}.{name}", 1)
            elif is_public(name) and type(member) in (FunctionType, property):
                yield from _docstring(member, f"{about}.{name}")
        yield from _docstring(kind, about)


def _docstring(value: Any, about: str) -> Iterator[View]:
    """Its indentation depends on the version of Python, and on where it stands in the test."""
    if isinstance(text := value.__doc__, str) and ("\n" in text or text != text.strip()):
        yield from views(inspect.cleandoc(text), f"inspect.cleandoc({about}.__doc__)", 1)
    else:
        yield from views(text, f"{about}.__doc__", 1)


def _stream(value: Any, depth: int) -> Iterator[View]:
    try:
        items = awaiting.run(lambda: awaiting.first_items(value, MOST_ITEMS))
    except Exception as error:
        yield from raised(STREAMED, error)
    else:
        yield from views(items, STREAMED, depth) if len(items) < MOST_ITEMS else ()


def _calls_of(mock: Any, about: str, depth: int) -> Iterator[View]:
    yield f"{about}.call_count", "equals", repr(mock.call_count)
    for at, given in enumerate(mock.call_args or ()):
        yield from views(given, f"{about}.call_args[{at}]", depth + 1)
    names = [call[0] for call in mock.method_calls]
    yield from views(names, f"[call[0] for call in {about}.method_calls]")
    latest = {call[0]: call for call in mock.method_calls if is_public(call[0])}
    for name, (_, *given) in islice(latest.items(), _MOST_PARTS):
        for at, each in enumerate(given):
            yield from views(each, f"{about}.{name}.call_args[{at}]", depth + 1)


def _command_result(result: Any, about: str, depth: int) -> Iterator[View]:
    """click turns a crash into an exit code, and a test of that would make the crash look intended."""
    if isinstance(result.exception, Exception):
        yield f"type({about}.exception).__name__", "equals", repr(type(result.exception).__name__)
    else:
        for name in ("exit_code", "output"):
            yield from views(getattr(result, name), f"{about}.{name}", depth + 1)


def _django_object(value: Any, about: str, parts: Iterable[objects.Part], depth: int) -> Iterator[View]:
    if is_own(type(value)):
        yield f"type({about}).__name__", "equals", repr(type(value).__name__)
    for part in parts:
        yield from attempted([part], depth)


def _parts(parts: Iterable[arrays.Part], depth: int) -> Iterator[View]:
    for about, part in parts:
        yield from views(part, about, depth)


def _object(value: Any, about: str, depth: int) -> Iterator[View]:
    kind: Any = type(value)
    if not is_private(kind.__name__):
        yield f"type({about}).__name__", "equals", repr(kind.__name__)
    is_record = is_own(kind) or dataclasses.is_dataclass(kind) or kind.__name__.endswith("Namespace")
    if (kind.__str__ is not object.__str__ or not is_record) and (text := steady_text(value)) is not None:
        yield from views(text, f"str({about})", depth + 1)
    if is_record and about.count(".") < _MOST_HOPS:
        # A property may be slow, and one of a part of a part is nothing to assert.
        names = [*getattr(value, "__dict__", ()), *(attributes(kind) if about.count(".") < 1 else ())]
        for name in [each for each in dict.fromkeys(names) if is_public(each)][:_MOST_ATTRIBUTES]:
            yield from _attempt(lambda: getattr(value, name), f"{about}.{name}", depth + 1)  # noqa: B023
        for name in getters(kind)[:_MOST_ATTRIBUTES]:
            with contextlib.suppress(Exception):
                yield from views(getattr(value, name)(), f"{about}.{name}()", depth + 1)
        if not depth and (shown := steady_text(repr(value))):
            yield from views(shown, f"repr({about})", depth + 1)


def _items(value: Any, about: str, depth: int) -> Iterator[View]:
    if not isinstance(value, Iterable) or (depth > 1 and isinstance(value, Iterator)):
        return
    if isinstance(value, Sized):
        yield f"len({about})", "equals", str(len(value))
    if isinstance(value, Mapping):
        for key in islice(value, MOST_ITEMS):
            if type(key) in SCALARS and steady_text(key) is not None:
                yield from views(value[key], f"{about}[{key!r}]", depth + 1)
    elif isinstance(value, (list, tuple)):
        for index, item in enumerate(value[:MOST_ITEMS]):
            yield from views(item, f"{about}[{index}]", depth + 1)
    elif not isinstance(value, (set, frozenset)):
        most = _MOST_STEPS if isinstance(value, Iterator) and is_own(type(value)) else MOST_ITEMS
        try:
            items = list(islice(value, most + 1))
        except Exception as error:
            yield from raised(f"list({about})", error)
            return
        if depth and len(items) == 1 and type(items[0]) is type(value):
            return  # Like a string, it is its own item without end.
        is_cut = len(items) > most
        if not is_cut and _holds_a_set(value, _MOST_HOPS):
            # Its order may be the set's, which differs from one process to the next.
            yield f"len(list({about}))", "equals", str(len(items))
            yield from views(sorted(map(str, items)), f"sorted(map(str, {about}))", depth)
            return
        listed = f"list(itertools.islice({about}, 5))" if is_cut else f"list({about})"
        yield from views(items[:5] if is_cut else items, listed, depth)


def _holds_a_set(value: Any, hops: int) -> bool:
    if not (hops and is_own(type(value))):
        return isinstance(value, (set, frozenset)) and len(value) > 1
    slots = (
        name
        for base in type(value).__mro__
        for name, each in vars(base).items()
        if inspect.ismemberdescriptor(each)
    )
    parts = [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in slots)]
    return any(_holds_a_set(each, hops - 1) for each in parts)


def _attempt(get: Any, about: str, depth: int) -> Iterator[View]:
    try:
        value = get()
    except Exception as error:
        yield from raised(about, error)
    else:
        yield from views(value, about, depth)


def steady_text(value: Any) -> str | None:
    """None where it holds an address or a path that differs from run to run."""
    try:
        text = str(value)
    except Exception:
        return None
    return None if bulk.FLEETING.search(text) or COPY in text else text
