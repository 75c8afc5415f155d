"""A script's statements and names, and edits to its text."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from mutweb_contract.probe_messages import FOLDERS, PRINTED, RAISED, Fact, Script
from mutweb_engine.suggestions.hints import Function
from mutweb_engine.suggestions.patching import which_patch
from mutweb_engine.suggestions.points import points_of as points_of  # Its released place.

MOST_CHARACTERS, MOST_STATEMENTS = 20_000, 16
_IMPORT = re.compile(r"(from [\w.]+ )?import [\w.]+( as \w+)?")
_PRIVATE_USE = re.compile(r"(?:\.|[(,] ?(?=\w+=))(_\w+)")
_FOLLOWING = 3
#: A word that is neither an attribute nor an argument's keyword.
_VARIABLE = re.compile(r"(?<![\w.])\w+\b(?!=[^=])")
#: What an assertion may use.
_MODULES = {
    name: f"import {name}"
    for name in ("pytest", "itertools", "asyncio", "pathlib", "inspect", "ast", "contextlib")
}
_MODULES["ElementTree"] = "from xml.etree import ElementTree"


def parsed(script: Script) -> "Parsed | None":
    """A recorded script is untrusted, and may be in a newer Python."""
    if len(script.body) > MOST_CHARACTERS or not are_imports(script.imports):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(script.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return Parsed(script, tree) if tree.body else None


def imports_for(assertions: str) -> list[str]:
    return [_MODULES[name] for name in _MODULES if re.search(rf"(?<![\w.]){name}\.\w", assertions)]


def are_imports(statements: Iterable[str]) -> bool:
    return all(map(_IMPORT.fullmatch, statements))


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    stored = (
        each for each in ast.walk(statement) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    )
    return set() if isinstance(statement, ast.Expr) else {each.id for each in stored}


@lru_cache(10_000)
def value_of(literal: str) -> object:
    """None for what is no literal."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def _is_plain_assignment(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and all(isinstance(each, ast.Name) for each in statement.targets)


class Parsed:
    def __init__(self, script: Script, tree: ast.Module) -> None:
        self.script, self.statements = script, tree.body
        self._tree = tree
        self._bytes = script.body.encode(errors="replace")
        self._starts = [0, *accumulate(map(len, self._bytes.splitlines(keepends=True)))]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self._tree))

    @cached_property
    def texts(self) -> list[str]:
        return [ast.unparse(statement) for statement in self.statements]

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def definitions(self) -> list[Function | ast.ClassDef]:
        return [node for node in self.nodes if isinstance(node, Function | ast.ClassDef)]

    @cached_property
    def variables(self) -> set[str]:
        """All the names that it binds itself, in any scope."""
        found = {each.name for each in self.definitions}.union(*self._binds)
        found |= {each.arg for each in self.nodes if isinstance(each, ast.arg)}
        return found | {
            each.id for each in self.nodes if isinstance(each, ast.Name) and type(each.ctx) is ast.Store
        }

    @cached_property
    def objects(self) -> set[str]:
        """The variables that it assigns."""
        return set[str]().union(*map(bound_by, filter(_is_plain_assignment, self.statements)))

    @cached_property
    def literals(self) -> list[tuple[ast.expr, object]]:
        """Each constant and each container of constants, with its value."""
        found, skipped = list[tuple[ast.expr, object]](), set[ast.AST]()
        for node in self.nodes:
            if isinstance(node, ast.JoinedStr | ast.UnaryOp):
                skipped.update(
                    list(ast.walk(node))[1:] if isinstance(node, ast.JoinedStr) else [node.operand]
                )
            if isinstance(node, ast.Constant | ast.UnaryOp | ast.List | ast.Tuple | ast.Dict | ast.Set):
                try:
                    if node not in skipped and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                        found.append((node, ast.literal_eval(node)))
                except (ValueError, TypeError):
                    continue
        return found

    @cached_property
    def roles(self) -> dict[ast.AST, str]:
        """What each node is a part of: an argument, a variable's value, or an entry of a dictionary."""
        found: dict[ast.AST, str] = {self._tree: ""}
        for node in self.nodes:
            found |= dict.fromkeys(ast.iter_child_nodes(node), role := found[node])
            match node:
                case ast.Call(callee, placed, named):
                    name = getattr(callee, "attr", getattr(callee, "id", ""))
                    found |= {each: f"{name}({at})" for at, each in enumerate(placed)}
                    found |= {each: f"{name}({each.arg})" for each in named}
                case ast.Assign([ast.Name(variable)], value):
                    found[value] = variable
                case ast.Dict(keys, values):
                    for key, value in zip(keys, values, strict=True):
                        found[value] = f"{role}[{getattr(key, 'value', '')}]"
                        found |= {key: f"{role} key"} if key else {}
        return found

    @cached_property
    def private_names(self) -> set[str]:
        # Every input is asked, and walking its tree would cost as much as running it.
        used = _PRIVATE_USE.findall(self.script.body)
        used += [word for statement in self.script.imports for word in re.findall(r"\w+", statement)]
        return {name for name in used if name.startswith("_") and not name.endswith("__")}

    def text(self, node: ast.expr | ast.keyword) -> str:
        start, end = self._span(node)
        return self._bytes[start:end].decode()

    def replacing(self, node: ast.expr | ast.keyword, text: str, imports: Iterable[str] = ()) -> Script:
        start, end = self._span(node)
        body = self._bytes[:start].decode() + text + self._bytes[end:].decode()
        return self.of([body], imports) if imports else Script(self.script.imports, body)

    def replacing_each(self, texts: Mapping[ast.expr, str]) -> Script:
        """The nodes must not overlap."""
        body = self._bytes
        for node in sorted(texts, key=self._span, reverse=True):
            start, end = self._span(node)
            body = body[:start] + texts[node].encode(errors="replace") + body[end:]
        return Script(self.script.imports, body.decode())

    def with_parts(self, node: ast.AST, imports: Iterable[str] = (), **parts: object) -> Script:
        """With other values in some of a node's fields."""
        kept = {name: getattr(node, name) for name in parts}
        vars(node).update(parts)
        try:
            return self.of([ast.unparse(each) for each in self.statements], imports)
        finally:
            vars(node).update(kept)

    def arguments(self, call: ast.Call) -> list[str]:
        return [self.text(each) for each in [*call.args, *call.keywords]]  # type: ignore[arg-type]

    def calling(self, call: ast.Call, arguments: Iterable[str], imports: Iterable[str] = ()) -> Script:
        return self.replacing(call, f"{self.text(call.func)}({', '.join(arguments)})", imports)

    def of(self, texts: Sequence[str], imports: Iterable[str] = ()) -> Script:
        """Other statements, with the imports that they need."""
        body = "\n".join(texts)
        words = set(_VARIABLE.findall(body))
        # Of two imports of one name the first stays.
        known = {each.rpartition(" ")[2]: each for each in [*self.script.imports, *imports][::-1]}
        return Script(tuple(known[name] for name in sorted(words & known.keys())), body)

    def subject_of(self, fact: Fact) -> str:
        """The code that the fact is about."""
        if fact.step >= len(self.statements):
            return fact.about
        text = self.texts[fact.step]
        if (
            not isinstance(self.statements[fact.step], ast.Expr)
            or RAISED in fact.about
            or fact.about == PRINTED
        ):
            return text
        return ast.unparse(ast.parse(fact.about.replace("{}", f"({text})", 1)))

    def with_needed_imports(self) -> "Parsed":
        self.script = self.of([self.script.body])
        return self

    def only(self, step: int, after: Collection[int] = ()) -> Script:
        """One statement and any earlier ones of `after`, with those that make their variables."""
        kept, wanted = [step], set(self._reads[step])
        for index in range(step - 1, -1, -1):
            if self._binds[index] & wanted or self.patches[index] or index in after:
                kept.append(index)
                wanted = wanted - self._binds[index] | self._reads[index]
        return self.of([self.texts[index] for index in reversed(kept)])

    def acting_on(self, step: int, without: Collection[int] = ()) -> Script:
        """As `only`, with what sets its objects' attributes or calls their methods, as `user.save()` does."""
        kept, wanted = [step], set(self._reads[step])
        for index in range(step - 1, -1, -1):
            acts = self.subjects[index] in wanted and index not in without
            if self._binds[index] & wanted or self.patches[index] or acts:
                kept.append(index)
                wanted = wanted - self._binds[index] | self._reads[index]
        return self.of([self.texts[index] for index in reversed(kept)])

    def needing(self, step: int) -> set[int]:
        """One statement, and those that could not run without it."""
        found, gone = {step}, set(self._binds[step])
        for index in range(step + 1, len(self.statements)):
            if self._reads[index] & gone:
                found.add(index)
                gone |= self._binds[index]
            else:
                gone -= self._binds[index]
        return found

    def without(self, steps: Collection[int]) -> Script:
        return self.of([text for index, text in enumerate(self.texts) if index not in steps])

    @cached_property
    def subjects(self) -> list[str | None]:
        """For each statement, the variable on which it calls a method or sets an attribute, if any."""
        starts = (re.match(r"(\w+)[.\[]", text) for text in self.texts)
        reads = (
            isinstance(each, ast.Expr) and not isinstance(each.value, ast.Call) for each in self.statements
        )
        return [
            start[1] if start and start[1] in self.objects and not only_reads else None
            for start, only_reads in zip(starts, reads, strict=True)
        ]

    def around(self, step: int, without: Collection[int] = ()) -> Script:
        """One statement, with those that make or may change its variables and a few that then use them."""
        state = [set() if index in without else names for index, names in enumerate(self._touches)]
        later = [index for index in range(step + 1, len(state)) if state[index] & state[step]][:_FOLLOWING]
        kept, wanted, changing = {step, *later}, set[str](), set[str]()
        for index in range(max(kept), -1, -1):
            may_change = state[index] & changing and len(kept) < MOST_STATEMENTS - _FOLLOWING
            is_needed = self._binds[index] & wanted or self.patches[index]
            if index in kept or may_change or (is_needed and index not in without):
                kept.add(index)
                wanted = wanted - self._binds[index] | self._reads[index]
                changing = (changing | state[index]) - (self._binds[index] - self._reads[index])
        return self.of([self.texts[index] for index in sorted(kept)])

    @cached_property
    def patches(self) -> list[bool]:
        """For each statement, whether it patches something or sets a patch's mock up."""
        return which_patch(self.texts, self._binds)

    @cached_property
    def _binds(self) -> list[set[str]]:
        return [bound_by(each) for each in self.statements]

    @cached_property
    def _reads(self) -> list[set[str]]:
        """A decorator may add to what its function's name stood for, as an overload does."""
        return [
            names_in(each.value if _is_plain_assignment(each) else each)  # type: ignore[attr-defined]
            | (binds if getattr(each, "decorator_list", None) else set())
            for each, binds in zip(self.statements, self._binds, strict=True)
        ]

    @cached_property
    def _touches(self) -> list[set[str]]:
        """The variables whose state each statement may use. A helper or a constant has none of its own."""
        stands_for: dict[str, set[str]] = {name: {FOLDERS[0]} for name in FOLDERS}
        found = []
        for statement, binds, reads in zip(self.statements, self._binds, self._reads, strict=True):
            names = {each for name in reads for each in stands_for.get(name, ())}
            # What a decorator returns may hold state, and it may register the function elsewhere.
            is_helper = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
            is_constant = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
            is_stateless = is_helper or is_constant or isinstance(statement, ast.Import | ast.ImportFrom)
            stands_for |= {name: names if is_stateless else {name} for name in binds}
            found.append(set() if is_stateless else names | binds)
        return found

    def _span(self, node: ast.expr | ast.keyword) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return self._starts[node.lineno - 1] + node.col_offset, self._starts[
            node.end_lineno - 1
        ] + node.end_col_offset
