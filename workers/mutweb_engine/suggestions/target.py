"""One survivor's surroundings: the lines that an input must reach, and the constants and names near them."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from mutweb_engine.code.profile import Profile
from mutweb_engine.mutants import Mutant
from mutweb_engine.source import lines_of
from mutweb_engine.suggestions.fixed_parts import fixed_parts
from mutweb_engine.suggestions.hints import (
    Function,
    Hints,
    Parameter,
    Place,
    assigned_by,
    is_literal,
    last_name,
    signature_of,
)
from mutweb_engine.suggestions.scripts import value_of

_MOST_CONSTANTS, _MOST_GUARDS, _MOST_ENTRIES, _LONGEST_CONSTANT = 80, 8, 12, 600
_MOST_FILE_CONSTANTS, _FEWEST_IN_A_TABLE, _MOST_READERS = 300, 7, 4
_PUBLIC_NAME = re.compile(r"[^\W_]\w*(\.[^\W_]\w*)*")
_MARKED_WORD = re.compile(r"(?<!\S)(?:[$%@#~]|--?|[<{])(\w+)[>}]?")
_TELLING_TEXTS = {
    "ascii|unicode|[ed][ne]cod|utf|charset|normali[sz]": ("é", "ß", "日本"),
    "strip|space|splitlines|newline": (" ", "\t", "\n"),
    "quot|escap": ('"', "'", "\\", "%20", "&", "<"),
    "lower|upper|case|title": ("A", "aB"),
}
_KINDS_OF_TYPE = {
    "Mapping": "dict",
    "Sequence": "list",
    "Iterable": "list",
    "Number": "float",
    "Real": "float",
}


class Target:
    def __init__(self, mutant: Mutant, hints: Hints, profile: Profile) -> None:
        self.mutant, self.path = mutant, mutant.path
        tree, line = hints.trees.get(mutant.path, ast.Module([], [])), mutant.lines[0]
        self._tree, self._hints = tree, hints
        around = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and line in lines_of(node)]
        self.classes = [node for node in around if isinstance(node, ast.ClassDef)]
        self.functions = [node for node in around if isinstance(node, Function)]
        self.lines = set(mutant.reach)
        #: The dotted name of a public value that it works out on import.
        self.computed_name = None if self.functions or not around else _computed(around[-1], self.classes)
        if around and not self.functions and not self.classes:
            self.computed_name = self.computed_name or _added_to(around[-1], tree)
        self.is_export_list = not self.functions and any(
            isinstance(each, ast.Name) and each.id == "__all__"
            for node in around[-1:]
            for each in ast.walk(node)
        )
        #: It ran on import and other files read what it made, so any input may meet it.
        self.is_anywhere = False
        #: The names that hold what it made on import.
        self._made: set[str] = set()
        if not any(line >= function.body[0].lineno > function.lineno for function in self.functions):
            self._take_its_users(tree, around)
        self.parameters: list[Parameter] = [
            parameter
            for function in self.functions
            for parameter in signature_of(function, is_method=bool(self.classes)).parameters
        ]
        changed = "\n".join(mutant.source.whole_lines(mutant.edit))
        #: The words of its lines, and of its functions.
        self.words = set(re.findall(r"[^\W\d_]\w*", changed))
        self.near_words = self.words | {
            last_name(node).lstrip("_") for f in self.functions for node in ast.walk(f)
        }
        own = [
            node
            for node in ast.walk(tree)
            if getattr(node, "lineno", 0) in mutant.reach and isinstance(node, ast.expr)
        ]
        code = [node for each in self.functions for node in _code_of(each)]
        #: Those of its own lines, and of its functions, with those that their names stand for.
        self.constants = _constants(own, hints)
        self.near_constants = _constants(code, hints)
        self.fixed_parts = list(dict.fromkeys(fixed_parts(code)))[:_MOST_CONSTANTS]
        #: The function of which it changes a default.
        self.default_of = next(
            (each.name for each in around[-1:] if isinstance(each, Function) and line >= each.lineno), None
        )
        expression = _changed_expression(tree, mutant)
        #: Its place in a table, if it is an entry of one.
        self.places = _places(tree, expression[:1])
        #: The constants of the very expression that is changed.
        self.focus = [
            *_constants([*expression, *_keys_of(expression[:1], ast.walk(tree))], hints),
            *self.places,
        ]
        self.constants = list(dict.fromkeys([*self.focus, *self.constants]))
        #: The attributes on its lines, and the variables of the lines that are watched.
        self.attributes = {node.attr for node in own if isinstance(node, ast.Attribute)}
        self.asked_of_others = {
            node.attr for node in own if isinstance(node, ast.Attribute) and last_name(node.value) != "self"
        }
        guards = _constants(_conditions_for_setting(self.attributes, tree), hints)
        self.constants = list(dict.fromkeys([*self.constants, *guards[:_MOST_GUARDS]]))
        watched = (node for node in ast.walk(tree) if getattr(node, "lineno", 0) in self.lines)
        self.names = list(filter(None, dict.fromkeys(map(last_name, watched))))[:_MOST_CONSTANTS]
        #: Its own functions, then public ones that lead to them.
        self.entries = self._entries(hints)
        self.constants += _documented(self.functions, self.words)
        self.tests = self._tests(profile)

    @cached_property
    def types(self) -> set[str]:
        """Named by its functions, by callees that check types, and by those that read what it stores."""
        functions = [*self.functions, *self._readers, *self._type_checkers]
        words = {word for each in functions for word in re.findall(r"\w+", ast.unparse(each))}
        # Code that expects a value of the wrong type need not name that type.
        words |= {"list", "dict", "int", "str"} if "TypeError" in words else set()
        return {_KINDS_OF_TYPE.get(word, word) for word in words}

    @cached_property
    def _type_checkers(self) -> list[Function]:
        """Of the functions that its own call."""
        calls = (node for each in self.functions for node in ast.walk(each) if isinstance(node, ast.Call))
        names = dict.fromkeys(map(last_name, calls))
        called = (each for name in names for each in self._hints.functions.get(name, ())[:1])
        return [each for each in called if _uses(each, {"isinstance"})]

    @cached_property
    def _readers(self) -> list[Function]:
        """Of the attributes that its lines store, or that get the parameter whose default it changes."""
        stored = {
            name
            for function in self.functions
            for node in ast.walk(function)
            for name, value in assigned_by(node)
            if node.lineno in self.mutant.reach or (self.default_of and last_name(value) in self.words)  # type: ignore[attr-defined]
        }
        places = (each for each in self._hints.places if each[0] == self.path and each[1])
        names = dict.fromkeys(name for _, _, name in places if self._hints.words[name] & stored)
        functions = (each for name in names for each in self._hints.functions[name])
        return [each for each in functions if each not in self.functions and _reads(each, stored)][
            :_MOST_READERS
        ]

    @cached_property
    def checked_types(self) -> set[str]:
        """Those that its functions tell from others. Only a survivor that is searched needs them."""
        code = (node for each in self.functions for node in _code_of(each))
        checks = (each for each in code if isinstance(each, ast.Compare) or last_name(each) == "isinstance")
        return {word for each in checks for word in re.findall(r"\w+", ast.unparse(each))}

    def callees_constants(self) -> list[object]:
        """Of the functions that its lines call, or that read what they store. An input must suit those."""
        called = (each for name in sorted(self.words) for each in self._hints.functions.get(name, ())[:2])
        return _constants(
            (node for each in [*called, *self._readers] for node in _code_of(each)), self._hints
        )

    def telling_texts(self) -> list[str]:
        """Characters that its lines' words say they treat in a way of their own."""
        words = " ".join(self.words).lower()
        return [text for hint, texts in _TELLING_TEXTS.items() if re.search(hint, words) for text in texts]

    def file_constants(self) -> list[object]:
        """On demand, since most survivors of a change are never searched."""
        return _file_constants(self._tree, self._hints)

    def _entries(self, hints: Hints) -> list[Place]:
        names = {each.name for each in self.functions}
        owners = {each.name for each in self.classes}
        own = [each for each in hints.places if each[0] == self.path and each[2] in names]
        own = own or [each for each in hints.places if hints.words[each[2]] & self._made]
        found = dict.fromkeys(
            sorted(own, key=lambda each: each[1] not in owners if owners else bool(each[1]))
        )
        for _ in range(3):
            names = {owner if name == "__init__" else name for _, owner, name in found}
            found |= dict.fromkeys(each for each in hints.places if hints.words[each[2]] & names)
        public = [each for each in found if each in own or each[2][0] != "_" or each[2].endswith("__")]
        return public[:_MOST_ENTRIES]

    def _take_its_users(self, tree: ast.Module, around: list[ast.stmt]) -> None:
        """It runs on import, so what counts is the code that reads what it made."""
        if self.functions:
            self.lines |= set(lines_of(self.functions[-1]))
            return
        names = {name for node in around for name, _ in assigned_by(node)} or {
            each.name for each in self.classes
        }
        names = names or {last_name(node) for node in ast.walk(around[-1])} - {""} if around else names
        for _ in range(2):
            # Such as one that builds an index of a table.
            builders = {each.name for each in tree.body if isinstance(each, Function) and _uses(each, names)}
            made = (pair for node in tree.body for pair in assigned_by(node))
            names |= {name for name, value in made if _uses(value, names | builders)}
        for function in (node for node in ast.walk(tree) if isinstance(node, Function)):
            uses = {
                node.lineno
                for node in ast.walk(function)
                if isinstance(node, ast.expr) and last_name(node) in names
            }
            if uses:
                self.functions.append(function)
                self.lines |= set(lines_of(function)) if min(uses) < function.body[0].lineno else uses
        self.is_anywhere, self._made = not self.functions, names

    def _tests(self, profile: Profile) -> list[str]:
        reaching = [
            test for test in profile.coverage.reaching(self.path, self.lines) if test in profile.position
        ]
        usable = profile.runnable(profile.tests if self.is_anywhere or not reaching else reaching)
        return [test for test in usable if test not in profile.tolerated]


@lru_cache(maxsize=2)
def _file_constants(tree: ast.Module, hints: Hints) -> list[object]:
    return _constants(_code_of(tree), hints, _MOST_FILE_CONSTANTS)


def _documented(functions: Iterable[Function], words: set[str]) -> list[str]:
    """How the docstrings spell the words in a text, as in `$name` and `--name`."""
    text = " ".join(ast.get_docstring(each) or "" for each in functions)
    marked = (each[0] for each in _MARKED_WORD.finditer(text) if each[1] in words)
    return list(dict.fromkeys(marked))[:_MOST_GUARDS]


def _uses(node: ast.AST, names: set[str]) -> bool:
    return not names.isdisjoint(map(last_name, ast.walk(node)))


def _reads(function: Function, attributes: set[str]) -> bool:
    used = (each for each in ast.walk(function) if isinstance(each, ast.Attribute))
    return any(each.attr in attributes and isinstance(each.ctx, ast.Load) for each in used)


def _computed(statement: ast.stmt, classes: list[ast.ClassDef]) -> str | None:
    """A test of a mere literal would only repeat it."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or not statement.value:
        return None
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    is_attached = isinstance(target, ast.Attribute) and not is_literal(statement.value)
    is_worked_out = any(isinstance(each, ast.Call) for each in ast.walk(statement.value))
    name = ".".join([*(each.name for each in classes), ast.unparse(target)])
    return name if (is_attached or is_worked_out) and _PUBLIC_NAME.fullmatch(name) else None


def _added_to(statement: ast.stmt, tree: ast.Module) -> str | None:
    """A public value of the module that the statement changes, as `FORMATS.append(...)` does."""
    match statement:
        case (
            ast.Expr(ast.Call(ast.Attribute(value)))
            | ast.Assign([ast.Subscript(value)])
            | ast.AugAssign(value)
        ):
            name, own = ast.unparse(value), {name for node in tree.body for name, _ in assigned_by(node)}
            return name if _PUBLIC_NAME.fullmatch(name) and name.partition(".")[0] in own else None
    return None


def _changed_expression(tree: ast.Module, mutant: Mutant) -> list[ast.AST]:
    """The nodes of the smallest one that holds the edit."""
    source, span = mutant.source, mutant.edit.span

    def place(offset: int) -> tuple[int, int]:
        line = source.line_at(offset)
        return line, len(source.text[source.line_starts[line - 1] : offset].encode(errors="replace"))

    start, end = place(span.start), place(span.end)
    holding = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr)
        and (node.lineno, node.col_offset) <= start
        and end <= (node.end_lineno or 0, node.end_col_offset or 0)
    ]
    return [each for node in holding[-1:] for each in ast.walk(node)]


def _keys_of(values: list[ast.AST], nodes: Iterable[ast.AST]) -> list[ast.AST]:
    entries = (
        pair
        for each in nodes
        if isinstance(each, ast.Dict)
        for pair in zip(each.keys, each.values, strict=True)
    )
    return [key for key, value in entries if key and value in values]


def _places(tree: ast.Module, entries: list[ast.AST]) -> list[int]:
    tables = (each.elts for each in ast.walk(tree) if isinstance(each, ast.Tuple | ast.List))
    long = (items for items in tables if len(items) >= _FEWEST_IN_A_TABLE)
    return [at for items in long for at, item in enumerate(items) if item in entries]


def _conditions_for_setting(attributes: set[str], tree: ast.Module) -> Iterator[ast.AST]:
    """Until an input meets one, the attribute may keep a value on which the mutant does no harm."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and any(
            name in attributes for statement in node.body for name, _ in assigned_by(statement)
        ):
            yield from ast.walk(node.test)


def _code_of(node: ast.AST) -> Iterator[ast.AST]:
    """Without docstrings and messages."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.Raise) and not (
            isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        ):
            yield from _code_of(child)


def _is_a_negative_number(node: ast.AST) -> bool:
    return isinstance(node, ast.UnaryOp) and type(node.op) is ast.USub and type(node.operand) is ast.Constant


def _constants(nodes: Iterable[ast.AST], hints: Hints, most: int = _MOST_CONSTANTS) -> list[object]:
    found = list(nodes)
    for _ in range(2):
        names = dict.fromkeys(map(last_name, found))
        found += [
            each for name in names for value in hints.constants.get(name, ())[:2] for each in ast.walk(value)
        ]
    values: list[object] = [node.value for node in found if isinstance(node, ast.Constant)]
    values += [value_of(ast.unparse(node)) for node in found if _is_a_negative_number(node)]
    usable: Iterable[object] = (
        each
        for each in values
        if type(each) in (int, float) or (isinstance(each, str | bytes) and 0 < len(each) < _LONGEST_CONSTANT)
    )
    return list(dict.fromkeys(usable))[:most]
