"""Makes up an argument from a parameter's type hint, its default and the values that its name is given."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from random import Random

from mutweb_engine.suggestions.hints import (
    Hints,
    Parameter,
    Signature,
    assigned_by,
    is_literal,
    last_name,
    top_level,
)
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.scripts import Parsed, bound_by, names_in
from mutweb_engine.suggestions.seeds import Recording
from mutweb_engine.suggestions.target import Target

_DEEPEST = 3
_SEQUENCES = {"list", "sequence", "iterable", "collection", "iterator", "mutablesequence"}
_TEXT_STREAMS, _BYTE_STREAMS = {"textio", "stringio"}, {"binaryio", "bytesio"}
_UNTYPED = ("[]", "[1, 2]", "{}", "{'a': 1}", "True", "False", "None", "1.5")
_FUNCTIONS = (
    "str",
    "len",
    "abs",
    "bool",
    "lambda x: x",
    "lambda x: x * 2",
    "lambda x: None",
    "lambda a, b: a + b",
    "lambda: 1",
    "lambda *args, **kwargs: (args, kwargs)",
)
_TAKES_A_FUNCTION = re.compile(r"f|fn|key|pred(icate)?|\w*(func|function|callback|factory|hook)")
_TAKES_A_TEXT = re.compile(
    r"(\w+_)?(doc|name|title|text|msg|message|description|label|prefix|suffix|sep|url)"
)
_CLASSES = ("str", "int", "list", "dict")
_TAKES_A_CLASS = re.compile(r"\w*(cls|klass|class_?|type_?)|tp")
_TAKES_A_STREAM = re.compile(r"(\w+_)?(file|stream)(_?obj(ect)?)?|f[ph]|f(in|out)|(in|out)file")
#: One that is to be written to needs a name, so that what it holds afterwards is compared.
EMPTY_STREAM = re.compile(r"\bio\.(String|Bytes)IO\(\)")
_LIBRARIES = {
    "decimal": ("from decimal import Decimal", "Decimal('1.5')"),
    "date": ("import datetime as dt", "dt.date(2024, 1, 31)"),
    "datetime": ("import datetime as dt", "dt.datetime(2024, 1, 31, 12, 30)"),
    "timedelta": ("import datetime as dt", "dt.timedelta(days=1, seconds=30)"),
}
#: By library: its import, an array of given items, and one of a given shape.
_ARRAYS = {
    "numpy": ("import numpy as np", "np.array({})", "np.random.rand({})"),
    "torch": ("import torch", "torch.tensor({})", "torch.rand({})"),
}
_ARRAY_HINTS = {"ndarray": "numpy", "arraylike": "numpy", "tensor": "torch", "floattensor": "torch"}
_OF_AN_ARRAY = {"shape", "ndim", "dtype", "dim", "device", "T", "reshape", "sum", "mean", "unsqueeze", "view"}


class Arguments:
    def __init__(
        self,
        chance: Random,
        hints: Hints,
        literals: Literals,
        recording: Recording,
        target: Target,
    ) -> None:
        self._chance, self._hints, self._literals = chance, hints, literals
        self._near_words = target.near_words
        #: Optional parameters that the mutant's lines read. A changed default shows only when it is left out.
        self._telling = {each.name for each in target.parameters if not target.default_of} & target.words
        code = [node for function in target.functions for node in ast.walk(function)]
        #: The one that the mutant's file computes with, and the names that its functions use as arrays.
        self._library = _library_of(hints.trees.get(target.path, ast.Module([], [])))
        attributes = (each for each in code if isinstance(each, ast.Attribute))
        self._arrays = {last_name(each.value) for each in attributes if each.attr in _OF_AN_ARRAY}
        self._called = {
            each.func.id for each in code if isinstance(each, ast.Call) and isinstance(each.func, ast.Name)
        }
        self.is_for_django = bool(recording.django_test_file)
        self._modules, self._exported = recording.modules, recording.exported
        #: By parameter: what tests gave it, with the imports that this needs.
        self._given: dict[str, list[tuple[str, Sequence[str]]]] = defaultdict(list)
        #: What the sources given so far need.
        self.imports: list[str] = []

    def learn(self, seed: Parsed) -> None:
        """Notes those of a test's arguments that need none of its variables, or are one that holds such."""
        variables = set[str]().union(*map(bound_by, seed.statements))
        values = dict(pair for each in seed.statements for pair in assigned_by(each))
        for call in seed.calls:
            given = [(each.arg, each.value) for each in call.keywords if each.arg]
            for signature in self._hints.of_callee(last_name(call))[:2]:
                given += zip((each.name for each in signature.parameters), call.args, strict=False)
            for name, node in given:
                node = values.get(node.id, node) if isinstance(node, ast.Name) else node
                if variables.isdisjoint(names_in(node)):
                    self._given[name].append((seed.text(node), seed.script.imports))

    def named(self, path: str, name: str) -> str:
        """Imports it from its most public place. A LookupError says that no test loads its file."""
        module = self._modules[path]
        self.imports.append(f"from {self._exported.get(f'{module}.{name}', module)} import {name}")
        return name

    def module(self, path: str) -> str:
        package, _, name = self._modules[path].rpartition(".")
        self.imports.append(f"from {package} import {name}" if package else f"import {name}")
        return name

    def provide(self, path: str, name: str) -> None:
        """Imports a name that a docstring takes for granted, if its file or the project has one."""
        defined = (each for node in top_level(self._hints.trees[path].body) for each in bound_by(node))
        places = (where for where, owner, function in self._hints.places if (owner or function) == name)
        home = path if name in defined else next(places, None)
        if home and home in self._modules:
            self.named(home, name)
        elif name in self._modules.values():
            self.imports.append(f"import {name}")

    def member_of(self, name: str) -> str | None:
        """Of an enum. Those that the mutant's function names are likelier."""
        found = self._hints.classes.get(name)
        if not (found and found.members and found.path in self._modules):
            return None
        weights = [1 + 8 * (each in self._near_words) for each in found.members]
        return f"{self.named(found.path, name)}.{self._chance.choices(found.members, weights)[0]}"

    def required_by(self, signature: Signature | None, depth: int = 0) -> list[str]:
        needed = [each for each in (signature.parameters if signature else ()) if each.default is None]
        if signature and signature.rest and len(needed) == len(signature.parameters):
            at = sum(not each.keyword_only for each in needed)
            needed[at:at] = [Parameter(signature.rest)] * self._chance.choice([0, 1, 2])
        given = [f"{each.name}=" * each.keyword_only + self.of(each, depth) for each in needed]
        for each in signature.parameters if signature else ():
            if each.default and each.name in self._telling and self._chance.random() < 0.5:
                given.append(f"{each.name}={self.of(each, depth)}")
        return given

    def of(self, parameter: Parameter, depth: int = 0) -> str:
        chance, known, default = self._chance, self._hints.values.get(parameter.name), parameter.default
        if self._given.get(parameter.name) and chance.random() < 0.3:
            text, imports = chance.choice(self._given[parameter.name])
            self.imports += imports
            return text
        if self.is_for_django and parameter.name == "request":
            self.imports.append("from django.test import RequestFactory")
            return "RequestFactory().get('/')"
        if isinstance(default, ast.Constant) and isinstance(default.value, bool):
            return repr(not default.value)
        if isinstance(default, ast.Attribute) and (member := self.member_of(last_name(default.value))):
            return member
        is_called = isinstance(default, ast.Lambda) or parameter.name in self._called
        if (is_called or _TAKES_A_FUNCTION.fullmatch(parameter.name)) and chance.random() < 0.4:
            return chance.choice(_FUNCTIONS)
        if _TAKES_A_CLASS.fullmatch(parameter.name) and chance.random() < 0.4:
            return chance.choice(_CLASSES)
        if not parameter.annotation and _TAKES_A_STREAM.fullmatch(parameter.name) and chance.random() < 0.5:
            return self._stream("io")
        is_open = not (parameter.annotation or default)
        if self._library and is_open and chance.random() < (0.9 if parameter.name in self._arrays else 0.4):
            return self._array(self._library)
        if known and chance.random() < 0.5:
            return chance.choice(known)
        if parameter.annotation and (hinted := self._hinted(parameter.annotation, depth)):
            return hinted
        default = default and self._hints.constants.get(last_name(default), [default])[0]
        like = (
            chance.choice(known)
            if known
            else ast.unparse(default)
            if default and is_literal(default)
            else "None"
        )
        if (value := ast.literal_eval(like)) is not None:
            return repr(self._literals.varied(value))
        return repr(self._literals.text()) if _TAKES_A_TEXT.fullmatch(parameter.name) else self.untyped()

    def untyped(self) -> str:
        return self._chance.choice(_UNTYPED) if self._chance.random() < 0.3 else repr(self._literals.any())

    def instance_of(self, name: str, depth: int = 0) -> str | None:
        found = self._hints.classes.get(name)
        if not (found and found.path in self._modules):
            return None
        if found.members:
            return self.member_of(name)
        self.named(found.path, name)
        return f"{name}({', '.join(self.required_by(self._hints.constructor(name), depth + 1))})"

    def _array(self, library: str) -> str:
        """Lengths are often the same, since the arguments of one call must fit each other."""
        chance, (statement, listed, drawn) = self._chance, _ARRAYS[library]
        self.imports.append(statement)
        if chance.random() < 0.5:
            lengths = (chance.choice([2, 3, 3, 3, 4]) for _ in range(chance.choice([1, 2, 2, 3, 4])))
            return drawn.format(", ".join(map(str, lengths)))
        rows = [[self._literals.real() for _ in range(3)] for _ in range(2)]
        return listed.format(chance.choice([rows[0], rows]))

    def _stream(self, kind: str) -> str:
        is_text = kind in _TEXT_STREAMS or (kind not in _BYTE_STREAMS and self._chance.random() < 0.5)
        text = self._literals.text() if self._chance.random() < 0.5 else ""
        content = repr(text if is_text else text.encode(errors="replace")) if text else ""
        self.imports.append("import io")
        return f"io.{'String' if is_text else 'Bytes'}IO({content})"

    def _hinted(self, hint: ast.expr, depth: int) -> str | None:
        chance, literals = self._chance, self._literals
        if depth > _DEEPEST:
            return None
        if isinstance(hint, ast.Constant):
            with suppress(SyntaxError, ValueError):
                return (
                    self._hinted(ast.parse(hint.value, mode="eval").body, depth)
                    if isinstance(hint.value, str)
                    else "None"
                )
            return None
        if isinstance(hint, ast.BinOp):
            return self._hinted(chance.choice([hint.left, hint.right]), depth)
        name = last_name(hint)
        kind, inner = name.lower(), hint.slice if isinstance(hint, ast.Subscript) else None
        parts = list(inner.elts) if isinstance(inner, ast.Tuple) else [inner] if inner else []

        def item(index: int) -> str:
            return (len(parts) > index and self._hinted(parts[index], depth + 1)) or repr(literals.integer())

        count = chance.choice([0, 1, 1, 2, 3])
        if name in self._hints.classes:
            return self.instance_of(name, depth)
        if scalar := {"int": literals.integer, "float": literals.real, "str": literals.text}.get(kind):
            return repr(scalar())
        if kind in ("bool", "bytes"):
            return repr(chance.random() < 0.5 if kind == "bool" else literals.text().encode(errors="replace"))
        if kind == "io" or kind in _TEXT_STREAMS or kind in _BYTE_STREAMS:
            return self._stream(kind)
        if kind == "callable":
            return chance.choice(_FUNCTIONS)
        if kind == "literal" and parts:
            return ast.unparse(chance.choice(parts))
        if kind in ("optional", "union", "annotated"):
            return item(chance.randrange(len(parts)) if kind == "union" and parts else 0)
        if kind in _SEQUENCES or kind in ("set", "frozenset"):
            listed = f"[{', '.join(item(0) for _ in range(count))}]"
            return listed if kind in _SEQUENCES else f"{kind}({listed})"
        if kind == "tuple":
            is_open = not parts or isinstance(parts[-1], ast.Constant)
            return f"({''.join(f'{item(at)}, ' for at in ([0] * count if is_open else range(len(parts))))})"
        if kind in ("dict", "mapping", "mutablemapping"):
            return f"{{{', '.join(f'{item(0)}: {item(1)}' for _ in range(count))}}}"
        if kind in _ARRAY_HINTS:
            return self._array(_ARRAY_HINTS[kind])
        if kind in _LIBRARIES:
            self.imports.append(_LIBRARIES[kind][0])
            return _LIBRARIES[kind][1]
        aliases = self._hints.constants.get(name)
        return self._hinted(aliases[0], depth + 1) if aliases else None


def _library_of(file: ast.Module) -> str | None:
    imports = (each for each in top_level(file.body) if isinstance(each, ast.Import | ast.ImportFrom))
    packages = {re.split(r"[ .]", ast.unparse(each))[1] for each in imports}
    return next((each for each in ("torch", "numpy") if each in packages), None)
