"""An exposing input as a pytest file in the project's style."""

import ast
import inspect
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath
from textwrap import indent

from mutweb_contract.probe_messages import (
    AWAITED,
    FOLDERS,
    MONKEYPATCH,
    PROJECT,
    RAISED,
    SCRIPT_MODULE,
    STREAMED,
    WORKING,
    Fact,
)
from mutweb_engine.suggestions import cells, django_tests, sentences
from mutweb_engine.suggestions.differences import (
    EQUALITIES,
    EXCEPTION,
    PICKED,
    TINY,
    is_an_error,
    is_printed,
    says_little,
)
from mutweb_engine.suggestions.exposures import Exposure
from mutweb_engine.suggestions.hints import Function, last_name
from mutweb_engine.suggestions.patch import import_block
from mutweb_engine.suggestions.patching import with_patches_ended
from mutweb_engine.suggestions.scripts import are_imports, bound_by, imports_for
from mutweb_engine.suggestions.styles import STRING, Style, means_the_same

MOST_LINES, _WIDEST = 50, 280
_LONG_STRING, _PIECE = 110, 72
#: The project's own `apply_patch` or `client.patch` is what a test is about.
_PATCHING = re.compile(
    r"((unittest\.)?mock(er)?\.)?patch(\.\w+)?$|(pytest\.)?[Mm]onkey[Pp]atch\b|\w*patch\w*\.start$"
    r"|(override|modify)_settings$|RequestFactory$"
)
_MAKING_A_FILE = re.compile(r"(\w+\.(mkdir|write_text|write_bytes))?")
#: By library, an import and the statement that seeds its shared generator as the search did.
_SEEDING = {
    "torch": ("import torch", "torch.manual_seed(0)"),
    "numpy": ("import numpy as np", "np.random.seed(0)"),
}


class Draft:
    def __init__(
        self, exposure: Exposure, scope: str, modules: Collection[str] = (), marks: Sequence[str] = ()
    ) -> None:
        """The `modules` are the project's, by their dotted names."""
        self._exposure, self._scope, self._modules = exposure, scope, modules
        seen = exposure.original
        self._marks = django_tests.marks(seen, marks)
        self._imports = set(seen.imports if are_imports(seen.imports) else ())
        parsed, found = exposure.parsed, exposure.difference
        self._step = min(found.step, len(parsed.statements))
        self._fact = found.original or self._about_what_it_assigned()

    def sentences(self, style: Style) -> tuple[str, str]:
        """What the original does, and what the mutant does."""
        return sentences.of(self._exposure, self._before(self._step), style)

    def test(self, style: Style, folders: Mapping[str, str] | None = None) -> str | None:
        """None when it would be too long to read. It puts the `folders` of what it imports on the path."""
        parsed, fact = self._exposure.parsed, self._fact
        if fact is None:
            return None
        facts = self._exposure.original.facts
        raising = {each.step: each for each in facts if each.about in WORKING and is_an_error(each)}
        lines = [
            self._with_its_warning(step, self._expecting(raising[step], text) if step in raising else text)
            for step, text in enumerate(self._before(fact.step))
        ]
        for statement, seeding in (
            _SEEDING[each] for each in _SEEDING if each in self._exposure.original.drawn
        ):
            self._imports.add(statement)
            lines.insert(0, seeding)
        tidying = django_tests.tidying(self._exposure.original)
        self._imports.update(statement for statement, _ in tidying)
        lines[:0] = [line for _, line in tidying]
        last = self._with_its_warning(fact.step, self._assertion(fact))
        body = _with_encodings(with_patches_ended([*lines, last]))
        body = style.quoted(_wrapped(_with_paths(body, style.path)))
        marks = style.quoted("".join(f"@pytest.mark.{each}\n" for each in self._marks))
        imports = parsed.of([marks, body], [*self._imports, *imports_for(marks + body)]).imports
        imports = tuple(full for each in imports for full in self._with_submodules(each, body))
        # In a function, assigning to a name hides the module's import of it.
        assigned = set[str]().union(*map(bound_by, parsed.statements))
        homes = {each: home for each in imports if (home := (folders or {}).get(re.split(r"[ .]", each)[1]))}
        hidden = [each for each in imports if each.rpartition(" ")[2] in assigned or each in homes]
        imports, body = tuple(each for each in imports if each not in hidden), "\n".join([*hidden, body])
        for home in sorted(set(homes.values())):
            prepend = _with_paths(f"monkeypatch.syspath_prepend({f'{PROJECT}/{home}'!r})", style.path)
            imports, body = (*imports, "import pathlib"), f"{style.quoted(prepend)}\n{body}"
        if _awaits(body):  # With no plugin of pytest's, since the project may have none.
            body = f"async def scenario():\n{indent(body, '    ')}\n\nasyncio.run(scenario())"
            imports += ("import asyncio",)
        name = self._name(fact)
        name += "_gap" * bool(re.search(rf"\b{name}\b", body))
        fixtures = {
            "request": bool(tidying),
            "capsys": is_printed(fact),
            "monkeypatch": MONKEYPATCH in parsed.texts or bool(homes),
        }
        fixtures |= {each: bool(re.search(rf"(?<![\w.]){each}\b(?! ?=[^=])", body)) for each in FOLDERS}
        header = f"{marks}def {name}({', '.join(each for each in fixtures if fixtures[each])}):"
        # A string that spans lines is escaped, so indenting changes none but a docstring.
        text = "\n\n\n".join(filter(None, [import_block(imports), f"{header}\n{indent(body, '    ')}\n"]))
        return text if text.count("\n") <= MOST_LINES and max(map(len, text.split("\n"))) <= _WIDEST else None

    def _before(self, step: int) -> list[str]:
        return [self._as_it_ran(at, text) for at, text in enumerate(self._exposure.parsed.texts[:step])]

    def _as_it_ran(self, step: int, text: str) -> str:
        """A generator does its work only when it is read, as the search did to look at it."""
        looks = {each.about for each in self._exposure.original.facts if each.step == step}
        for work in (AWAITED, STREAMED):
            if any(work in each for each in looks):
                return self._exposure.parsed.subject_of(Fact(step, work, "equals", ""))
        was_read = looks & {"list({})", "len(list({}))"} and not looks & {"{}", "len({})"}
        return f"list({text})" if was_read else text

    def _with_submodules(self, statement: str, body: str) -> list[str]:
        """`import a` gave the search `a.b` only because something else had loaded that."""
        package = statement.removeprefix("import ")
        own = (name for name in sorted(self._modules) if name.startswith(f"{package}."))
        used = [name for name in own if re.search(rf"(?<![\w.]){re.escape(name)}\.", body)]
        return [f"import {name}" for name in used if re.fullmatch(r"[\w.]+", name)] or [statement]

    def _about_what_it_assigned(self) -> Fact | None:
        statements, facts = self._exposure.parsed.statements, self._exposure.original.facts
        if isinstance(function := statements[self._step], Function):
            return (
                Fact(self._step + 1, f"callable({function.name})", "equals", "True")
                if function is statements[-1]
                else None
            )
        names = bound_by(statements[self._step])
        final = [each for each in facts if each.step == len(statements) and each.kind in EQUALITIES]
        own = [each for each in final if names & set(re.findall(r"\w+", each.about))]
        return min(
            own or final,
            key=lambda each: 20 * (each.about.startswith("type(") or says_little(each)) + len(each.value),
            default=None,
        )

    def _assertion(self, fact: Fact) -> str:
        subject = self._exposure.parsed.subject_of(fact)
        if is_printed(fact):
            raised = self._raised_at(fact.step)
            call = self._expecting(raised, subject) if raised else self._as_it_ran(fact.step, subject)
            lines = ["capsys.readouterr()", call, _comparison("capsys.readouterr().out", fact)]
            return "\n".join(lines if fact.step else lines[1:])
        if fact.kind == "warns":
            raised = self._raised_at(fact.step)
            return self._expecting(raised, subject) if raised else subject
        if RAISED in fact.about and (raised := self._raised_at(fact.step)):
            if fact.kind not in EQUALITIES:
                raise ValueError(fact.kind)
            check = _comparison(fact.about.replace(RAISED, "raised.value"), fact)
            return f"{self._expecting(raised, subject, ' as raised')}\n{check}"
        if fact.kind == "says":
            raised = next(
                each for each in self._exposure.original.facts if each[:2] == fact[:2] and is_an_error(each)
            )
            return (
                f"{self._expecting(raised, subject, ' as raised')}\nassert str(raised.value) == {fact.value}"
            )
        if is_an_error(fact):
            return self._expecting(fact, subject)
        return _comparison(subject, fact)

    def _raised_at(self, step: int) -> Fact | None:
        facts = self._exposure.original.facts
        return next((each for each in facts if each[:2] == (step, "{}") and is_an_error(each)), None)

    def _with_its_warning(self, step: int, code: str) -> str:
        """Many projects make warnings errors."""
        for fact in self._exposure.original.facts:
            if fact.step == step and fact.kind == "warns" and EXCEPTION.fullmatch(fact.value):
                return self._expecting(fact, code)
        return code

    def _expecting(self, fact: Fact, statement: str, naming: str = "") -> str:
        module, _, name = fact.value.partition(":")
        imports = self._exposure.parsed.script.imports
        if f"import {module}" in imports:
            name = f"{module}.{name}"
        elif module not in ("builtins", SCRIPT_MODULE) and not any(
            each.endswith(f" {name}") for each in imports
        ):
            self._imports.add(f"from {module} import {name}")
        expects = "warns" if fact.kind == "warns" else "raises"
        return f"with pytest.{expects}({name}){naming}:\n{indent(statement, '    ')}"

    def _name(self, fact: Fact) -> str:
        parsed = self._exposure.parsed
        own = [part for part in self._scope.split(".") if not part.startswith("__")][-1:]
        helpers = {each.name for each in parsed.statements if isinstance(each, Function)}
        calls = [call for call in parsed.calls if not _sets_up(parsed.text(call), helpers)]
        called = [last_name(call.func) for call in calls]
        if self._exposure.original.databases or "Client()" in parsed.script.body:
            # Most of its calls make rows, and a request does not name its view.
            calls, called = [], own or called
        subject = next(iter([name for name in own if name in called] or called or own), "it")
        keywords = [keyword.arg for call in calls for keyword in call.keywords if keyword.arg]
        numbers = [str(value).replace("-", "minus_") for _, value in parsed.literals if type(value) is int]
        case = (
            f"with_{keywords[-1]}"
            if keywords
            else f"of_{numbers[0]}"
            if len(parsed.literals) == len(numbers) == 1
            else ""
        )
        case = f"raises_{fact.value.partition(':')[2]}" if is_an_error(fact) else case
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", f"{subject}_{case}").lower()
        return "_".join(["test", *(re.findall(r"[a-z0-9]+", words) or ["value"])])[:70]


def _sets_up(call: str, helpers: Collection[str]) -> bool:
    callee = call.partition("(")[0]
    return callee in helpers or bool(_PATCHING.match(callee) or _MAKING_A_FILE.fullmatch(callee))


def _awaits(body: str) -> bool:
    code = compile(body, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return bool(code.co_flags & inspect.CO_COROUTINE)


def _comparison(subject: str, fact: Fact) -> str:
    if fact.kind in PICKED:
        return ast.unparse(ast.parse(f"assert {fact.value} {'not ' * (fact.kind == 'omits')}in ({subject})"))
    is_tiny = re.fullmatch(r"-?[\d.]+e-\d+", fact.value) and abs(float(fact.value)) < TINY
    expected = (
        f"pytest.approx({fact.value}{', abs=0' if is_tiny else ''})" if fact.kind == "near" else fact.value
    )
    expected = cells.approximately(fact) if fact.kind == "rounded" else expected
    compared = ast.unparse(
        ast.parse(f"({subject}) {'is' if expected in ('True', 'False', 'None') else '=='} 0")
    )
    return f"assert {compared[:-1]}{expected}"


def _with_encodings(code: str) -> str:
    """Text beyond ASCII would else be written as the locale has it."""

    def encoded(call: re.Match[str]) -> str:
        return call[0] if ast.literal_eval(call[1]).isascii() else f".write_text({call[1]}, encoding='utf-8')"

    return re.sub(rf"\.write_text\(({STRING.pattern})\)", encoded, code)


def _with_paths(code: str, test_path: str) -> str:
    """A file of the project is found from the test's own, wherever the project is checked out."""
    if PROJECT not in code:
        return code
    folder = PurePosixPath(test_path).parent

    def beside_the_test(string: re.Match[str]) -> str:
        if PROJECT not in string[0]:
            return string[0]
        if not (value := ast.literal_eval(string[0])).startswith(PROJECT) or value.count(PROJECT) > 1:
            raise ValueError(value)
        file = PurePosixPath(value.removeprefix(PROJECT).lstrip("/"))
        up, shared = next(
            each for each in enumerate([folder, *folder.parents]) if file.is_relative_to(each[1])
        )
        start, rest = f"parents[{up}]" if up else "parent", str(file.relative_to(shared))
        return f"str(pathlib.Path(__file__).{start}{f' / {rest!r}' * (rest != '.')})"

    written = STRING.sub(beside_the_test, re.sub(r"(?<![\w.])__file__\b", "test_file", code))
    return re.sub(r"(?:pathlib\.)?\bPath\(str\((pathlib\.Path\(__file__\)[^()]*)\)\)", r"(\1)", written)


def _wrapped(code: str) -> str:
    """Long strings go on lines of their own, in pieces."""

    def pieces(string: re.Match[str]) -> str:
        if len(string[0]) <= _LONG_STRING:
            return string[0]
        value, line = ast.literal_eval(string[0]), code[: string.start()].rpartition("\n")[2]
        margin = " " * (len(line) - len(line.lstrip()))
        parts = (value[at : at + _PIECE] for at in range(0, len(value), _PIECE))
        return "(\n" + "".join(f"{margin}    {part!r}\n" for part in parts) + f"{margin})"

    wrapped = re.sub(rf"(?<!\w)b?(?:{STRING.pattern})", pieces, code)
    return wrapped if means_the_same(wrapped, code) else code
