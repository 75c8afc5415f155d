"""Writes a call as the project's tests do, whichever input led the search to it."""

import ast
from collections.abc import Sequence

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.hints import Hints, last_name
from mutweb_engine.suggestions.scripts import Parsed, bound_by


class Spellings:
    def __init__(self, tests: Sequence[Parsed], hints: Hints) -> None:
        self._hints = hints
        calls = (call for test in tests for call in test.calls)
        self._keywords = {(last_name(call), each.arg) for call in calls for each in call.keywords}
        #: By `from module import name`: the tests' `module.name`, and their import of that module.
        self._dotted: dict[str, tuple[str, str]] = {}
        for test in tests:
            modules = {each.rpartition(" ")[2]: each for each in test.script.imports}
            for node in test.nodes:
                match node:
                    case ast.Attribute(ast.Name(alias), name) if alias in modules:
                        words = modules[alias].split()
                        module = words[1] if words[0] == "import" else f"{words[1]}.{words[3]}"
                        self._dotted[f"from {module} import {name}"] = f"{alias}.{name}", modules[alias]
        for test in tests:
            for statement in test.script.imports:
                self._dotted.pop(statement, None)

    def by_place(self, script: Parsed) -> Script | None:
        """A required argument loses a keyword that no test gives it. None if there is no such one."""
        for call in script.calls:
            at, name = len(call.args), last_name(call)
            signatures = self._hints.of_callee(name)
            required = {
                parameter.name
                for signature in signatures
                for parameter in signature.parameters[at : at + 1]
                if parameter.default is None and not parameter.keyword_only
            }
            for keyword in call.keywords:
                if keyword.arg in required and (name, keyword.arg) not in self._keywords:
                    given = [each for each in script.arguments(call) if each != script.text(keyword)]
                    return script.calling(call, [*given[:at], script.text(keyword.value), *given[at:]])
        return None

    def of(self, script: Parsed) -> Script | None:
        """With the tests' names for its functions. None where it has those already."""
        bound = set[str]().union(*map(bound_by, script.statements))
        known = {
            name: self._dotted[each]
            for each in script.script.imports
            if each in self._dotted and (name := each.rpartition(" ")[2]) not in bound
        }
        names = (each for each in script.nodes if isinstance(each, ast.Name) and each.id in known)
        texts: dict[ast.expr, str] = {each: known[each.id][0] for each in names}
        if not texts:
            return None
        others = tuple(each for each in script.script.imports if each.rpartition(" ")[2] not in known)
        imports = sorted({*others, *(statement for _, statement in known.values())})
        return Script(tuple(imports), script.replacing_each(texts).body)
