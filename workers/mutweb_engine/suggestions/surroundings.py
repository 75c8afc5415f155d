"""Steps that change what an input finds around it: a file's content, or an environment variable."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from random import Random

from mutweb_contract.probe_messages import MONKEYPATCH, PROJECT, Script
from mutweb_engine.suggestions.checkout import Checkout
from mutweb_engine.suggestions.hints import Hints, assigned_by, last_name
from mutweb_engine.suggestions.literals import Literals, is_a_path
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import Parsed, value_of
from mutweb_engine.suggestions.target import Target

PYTEST = "import pytest"
#: With more, a test that holds the content would be too long to read.
_MOST_BYTES = 2500
_MOST_NESTING = 12
_TAKES_A_PATH = re.compile(r"(?i)(\w+_)?(file_?(path|name)|f(name|path)|path|file)")
_RELATIVE = re.compile(r"[\w.-]+(/[\w.-]+)+")
_GIVE_THE_SAME_PATH = ("str", "Path", "fspath", "abspath", "realpath", "resolve", "absolute")
_READS_A_VARIABLE = re.compile(r"(os\.)?(environ(\.get)?|getenv)")
_SWITCHES = ("1", "0", "true")


class Surroundings:
    def __init__(
        self, chance: Random, target: Target, hints: Hints, literals: Literals, checkout: Checkout
    ) -> None:
        self._checkout = checkout
        self._chance, self._target, self._hints, self._literals = chance, target, hints, literals

    def copied_file(self, parent: Parent) -> Script:
        """A file of the project gives way to a changed copy, whose content later steps change further."""
        script = parent.parsed
        node, path = self._chance.choice(list(_project_paths(script)))
        content = _as_literal(self._checkout.start_of(path, _MOST_BYTES))
        is_text = not isinstance(node, ast.BinOp) and last_name(node) != "Path"
        return _with_a_file(script, node, PurePosixPath(path).name, self._literals.varied(content), is_text)

    def can_copy_for(self, seeds: Iterable[Parsed]) -> bool:
        return any(self._checkout.has(path) for seed in seeds for _, path in _project_paths(seed))

    def new_file(self, parent: Parent) -> Script:
        """A parameter that is named like a path gets a file that exists."""
        script, chance = parent.parsed, self._chance
        call = chance.choice(script.calls)
        parameters = chance.choice(self._hints.of_callee(last_name(call))).parameters
        given = [*zip((each.name for each in parameters), call.args, strict=False)]
        given += [(each.arg, each.value) for each in call.keywords if each.arg]
        node = chance.choice([value for name, value in given if _TAKES_A_PATH.fullmatch(name)])
        name = f"input{PurePosixPath(str(value_of(script.text(node)))).suffix}"
        return _with_a_file(script, node, name, self._literals.text(), is_text=chance.random() < 0.5)

    def one_more_variable(self, parent: Parent) -> Script:
        name, texts = self._chance.choice(self.variables), parent.parsed.texts
        if any(text.startswith(f"monkeypatch.setenv({name!r}") for text in texts):
            raise LookupError
        value = self._chance.choice([self._literals.text(), str(self._literals.integer()), *_SWITCHES])
        return patched_first(parent.parsed, [f"monkeypatch.setenv({name!r}, {value!r})"])

    @cached_property
    def variables(self) -> list[str]:
        """Of the environment: those that the mutant's functions read, or the ones that its lines call."""
        target, hints = self._target, self._hints
        called = (each for name in sorted(target.words) for each in hints.functions.get(name, ())[:2])
        keys = [key for each in [*target.functions, *called] for key in _keys_of_the_environment(each)]
        keys += [value for key in keys for value in hints.constants.get(last_name(key), ())[:1]]
        names = (each.value for each in keys if isinstance(each, ast.Constant))
        return list(dict.fromkeys(each for each in names if isinstance(each, str) and each.isidentifier()))


def patched_first(script: Parsed, patches: Iterable[str]) -> Script:
    """The `patches` are calls of `monkeypatch`."""
    rest = [text for text in script.texts if text != MONKEYPATCH]
    return script.of([MONKEYPATCH, *patches, *rest], [PYTEST])


def _keys_of_the_environment(function: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(function):
        match node:
            case (
                ast.Call(holder, [key, *_])
                | ast.Subscript(holder, key, ast.Load())
                | ast.Compare(key, [ast.In() | ast.NotIn()], [holder])
            ) if _READS_A_VARIABLE.fullmatch(ast.unparse(holder)):
                yield key


def _project_paths(script: Parsed) -> Iterator[tuple[ast.expr, str]]:
    """The outermost expressions that name one of the project's files, each with its path from the root."""
    variables = dict(pair for each in script.statements for pair in assigned_by(each))
    waiting: list[ast.AST] = [*script.statements]
    for node in waiting:
        path = _path_of(node, variables) if not isinstance(node, ast.Name) else None
        if isinstance(node, ast.expr) and path and (is_a_path(path) or _RELATIVE.fullmatch(path)):
            if PurePosixPath(path).suffix not in ("", ".py"):
                yield node, posixpath.normpath(path).removeprefix(PROJECT).lstrip("/")
        else:
            waiting += ast.iter_child_nodes(node)


def _path_of(node: ast.AST, variables: Mapping[str, ast.expr], depth: int = 0) -> str | None:
    def joined(*parts: ast.expr) -> str | None:
        texts = [_path_of(each, variables, depth + 1) for each in parts]
        return None if None in texts else posixpath.join(*map(str, texts))

    match node if depth < _MOST_NESTING else None:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name) if name in variables:
            return joined(variables[name])
        case ast.BinOp(left, ast.Div(), right):
            return joined(left, right)
        case ast.Attribute(inner, "parent") | ast.Call(ast.Attribute(_, "dirname"), [inner]):
            return posixpath.dirname(joined(inner) or "") or None
        case ast.Call(ast.Attribute(inner, _), []) if last_name(node) in _GIVE_THE_SAME_PATH:
            return joined(inner)
        case ast.Call(_, [first, *rest]) if last_name(node) in ("join", *_GIVE_THE_SAME_PATH):
            return joined(first, *rest)
    return None


def _as_literal(content: bytes) -> str | bytes:
    """What was cut short ends with a whole line."""
    if not content:
        raise LookupError
    if len(content) == _MOST_BYTES:
        content = content[: content.rfind(b"\n") + 1] or content
    return content.decode() if content.isascii() else content


def _with_a_file(script: Parsed, node: ast.expr, name: str, content: str | bytes, is_text: bool) -> Script:
    if "tmp_path" in script.script.body:
        raise LookupError
    variable = "input_file" if "file" in script.variables else "file"
    changed = script.replacing(node, f"str({variable})" if is_text else variable)
    write = f"write_{'text' if isinstance(content, str) else 'bytes'}({content!r})"
    return script.of([f"{variable} = tmp_path / {name!r}", f"{variable}.{write}", changed.body])
