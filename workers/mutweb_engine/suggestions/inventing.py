"""Inputs that no test gave: calls made up from signatures, and the examples in docstrings."""

import ast
import doctest
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.arguments import EMPTY_STREAM, Arguments
from mutweb_engine.suggestions.hints import Function, Hints, Signature, last_name
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.scripts import Parsed, names_in, parsed
from mutweb_engine.suggestions.target import Target
from mutweb_engine.suggestions.usage import Usage

_MOST_EXAMPLES = 8
_DECLARING = re.compile(r"(Form|Serializer|Model)\b")


class Inventor:
    def __init__(
        self,
        chance: Random,
        target: Target,
        hints: Hints,
        literals: Literals,
        arguments: Arguments,
        usage: Usage,
        tests: Sequence[Parsed],
    ) -> None:
        self._chance, self._target, self._hints = chance, target, hints
        self._literals, self._arguments, self._usage = literals, arguments, usage
        #: By class: a test that builds an instance, the statement's index, and the variable.
        self._built: dict[str, list[tuple[Parsed, int, str]]] = defaultdict(list)
        for test in tests:
            for at, statement in enumerate(test.statements):
                match statement:
                    case ast.Assign([ast.Name(variable)], ast.Call(maker)):
                        # A class, or a factory such as `Tree.from_map`.
                        for name in {last_name(maker), last_name(getattr(maker, "value", maker))}:
                            self._built[name].append((test, at, variable))

    def call(self) -> Script | None:
        """Of the mutant's own function, or of a public one that leads to it."""
        target, arguments, chance = self._target, self._arguments, self._chance
        arguments.imports.clear()
        if target.is_export_list:
            form = "[name for name in {0}.__all__ if not hasattr({0}, name)]"
            return self._script(form.format(arguments.module(target.path)))
        if not target.functions and (declared := self._declared()) and chance.random() < 0.5:
            return self._script(declared)
        if target.computed_name and (not target.functions or chance.random() < 0.1):
            arguments.named(target.path, target.computed_name.partition(".")[0])
            return self._script(target.computed_name)
        if not target.entries:
            return None
        path, owner, name = chance.choice([target.entries[0], chance.choice(target.entries)])
        if owner:
            return self._method_call(owner, name)
        if name == "__getattr__":
            return self._script(f"getattr({arguments.module(path)}, {self._literals.text()!r})")
        given = arguments.required_by(chance.choice(self._hints.signatures.get(name) or [None]))
        return self._script(_with_its_stream_named(f"{arguments.named(path, name)}({', '.join(given)})"))

    def _declared(self) -> str | None:
        """Django takes the fields of a form or a model out of its class, so only an instance shows them."""
        owner = next((each.name for each in self._target.classes), "")
        bases = " ".join(base for each in self._hints.lineage(owner) for base in each.bases)
        if not (self._arguments.is_for_django and (kind := _DECLARING.search(bases))):
            return None
        given = "" if kind[1] == "Model" else self._chance.choice(["", "data={}"])
        return f"{self._arguments.named(self._target.path, owner)}({given})"

    def examples(self) -> Iterator[Parsed]:
        """Each is a whole docstring's."""
        names = {name for _, *both in self._target.entries for name in both}
        documented = [
            (path, text)
            for path in dict.fromkeys(path for path, _, _ in self._target.entries)
            for node in ast.walk(self._hints.trees[path])
            if isinstance(node, ast.Module)
            or (isinstance(node, Function | ast.ClassDef) and node.name in names)
            if ">>>" in (text := ast.get_docstring(node) or "")
        ]
        for path, text in documented[:_MOST_EXAMPLES]:
            with suppress(ValueError):
                if found := self._example(path, text):
                    yield found

    def _example(self, path: str, docstring: str) -> Parsed | None:
        sources = (
            parsed(Script((), each.source)) for each in doctest.DocTestParser().get_examples(docstring)
        )
        statements, imports = [], self._arguments.imports
        imports.clear()
        for statement in (each for source in sources if source for each in source.statements):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                start = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
                imports += [
                    f"{start}import {ast.unparse(each)}" for each in statement.names if each.name != "*"
                ]
                continue
            for name in sorted(names_in(statement)):
                self._arguments.provide(path, name)
            statements.append(ast.unparse(statement))
        return parsed(self._script("\n".join(statements)))

    def _method_call(self, owner: str, name: str) -> Script | None:
        heirs = self._hints.heirs(owner)
        method = self._hints.classes[owner].methods.get(name) if heirs else None
        built = [each for heir in heirs for each in self._built.get(heir, ())]
        if method and built and self._chance.random() < 0.5:
            return self._on_a_tests_object(method, *self._chance.choice(built))
        made = heirs and self._arguments.instance_of(self._chance.choice([owner, *heirs]))
        if not made:
            return None
        call = self._usage.of("subject", method, ["subject"]) if method else None
        return self._script(_with_its_stream_named("\n".join(filter(None, [f"subject = {made}", call]))))

    def _on_a_tests_object(self, method: Signature, test: Parsed, at: int, variable: str) -> Script | None:
        """One that a test has filled shows more than a new one, even if that test never calls the method."""
        texts = test.texts[: self._chance.randint(at + 1, len(test.texts))]
        call = self._usage.of(variable, method, [variable])
        whole = parsed(test.of([*texts, call], self._arguments.imports)) if call else None
        return whole.around(len(whole.statements) - 1) if whole else None

    def _script(self, body: str) -> Script:
        return Script(tuple(dict.fromkeys(self._arguments.imports)), body)


def _with_its_stream_named(body: str) -> str:
    stream = EMPTY_STREAM.search(body)
    name = "buffer" if re.search(r"\bstream\b", body) else "stream"
    return f"{name} = {stream[0]}\n{body.replace(stream[0], name, 1)}" if stream else body
