"""The expressions of a file whose values can be watched, and how each one's value is used."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import CodeType

from mutweb_contract.messages import Effect

#: These can be worked out again from the values of their parts.
_PLAIN = (
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Compare, ast.Call, ast.Subscript, ast.Attribute),
    *(ast.Tuple, ast.List, ast.Set, ast.Dict, ast.Slice, ast.JoinedStr, ast.FormattedValue),
    *(ast.Name, ast.Constant),
)
_NO_VALUES = ("annotation", "returns", "pattern", "type_params")
_MANGLED = re.compile(r"__\w*(?<!__)")
_GROWING = {ast.Mult: "mul", ast.Pow: "pow", ast.LShift: "lshift"}
CALL, ITEM, GROW = "<call>", "<item>", "<grow>"


@dataclass(eq=False)
class Spot:
    node: ast.expr
    #: The expression that it is a part of. A whole one has none.
    parent: Spot | None
    parts: list[Spot] = field(default_factory=list)
    #: Of a whole one: what a change of its value changes, and the variables or attributes that get it.
    effect: Effect = "value"
    stored_as: list[str] = field(default_factory=list)
    #: Of the `y` in `x += y`: the `x`, which is read although no expression names it.
    augments: ast.expr | None = None

    @cached_property
    def key(self) -> str:
        """What recipes call its value. No variable can have this name."""
        return f"<{id(self)}>"

    @cached_property
    def recipe(self) -> CodeType | None:
        """Works out its value from those of its parts."""
        keys = {part.node: part.key for part in self.parts}
        is_mangled = _MANGLED.fullmatch(name_of(self.node) or "")
        return recipe_of(self.node, keys.get) if isinstance(self.node, _PLAIN) and not is_mangled else None

    @cached_property
    def whole(self) -> Spot:
        return self.parent.whole if self.parent else self

    def family(self) -> Iterator[Spot]:
        yield self
        for part in self.parts:
            yield from part.family()


def name_of(node: ast.AST | None) -> str | None:
    """Of a variable or an attribute."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def spots_of(tree: ast.Module) -> dict[ast.AST, Spot]:
    spots: dict[ast.AST, Spot] = {}
    waiting: list[tuple[ast.AST, Spot | None]] = [(tree, None)]
    while waiting:
        node, around = waiting.pop()
        for name, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if not isinstance(child, ast.AST) or name in _NO_VALUES or _is_docstring(child):
                    continue
                if isinstance(child, (ast.keyword, ast.Starred)):
                    waiting.append((child, around))
                elif isinstance(child, ast.expr) and isinstance(getattr(child, "ctx", ast.Load()), ast.Load):
                    spot = spots[child] = Spot(child, around)
                    if around:
                        around.parts.append(spot)
                    else:
                        spot.effect, spot.stored_as = _use_of(child, name, node)
                        spot.augments = node.target if isinstance(node, ast.AugAssign) else None
                    waiting.append((child, spot if isinstance(child, _PLAIN) else None))
                else:
                    waiting.append((child, None))
    return spots


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _use_of(whole: ast.expr, place: str, holder: ast.AST) -> tuple[Effect, list[str]]:
    if place in ("test", "ifs", "guard"):
        return "branch", []
    if isinstance(holder, (ast.Return, ast.Yield, ast.Lambda)):
        return "result", []
    if isinstance(holder, ast.arguments):
        defaults = getattr(holder, place)
        parameters = [*holder.posonlyargs, *holder.args] if place == "defaults" else holder.kwonlyargs
        return "value", [parameters[defaults.index(whole) - len(defaults)].arg]
    if isinstance(holder, (ast.Assign, ast.AnnAssign)):
        targets = holder.targets if isinstance(holder, ast.Assign) else [holder.target]
        return "value", list(filter(None, map(name_of, targets)))
    return "value", []


def call_of(name: str, *arguments: ast.expr, keywords: Iterable[ast.keyword] = ()) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), list(keywords))


@cache
def reading_of(target: ast.expr) -> CodeType:
    """The recipe for what the target of an assignment holds."""
    return recipe_of(ast.parse(ast.unparse(target), mode="eval").body, lambda _: None)


def recipe_of(node: ast.expr, key_of: Callable[[ast.expr], str | None]) -> CodeType:
    """Parts that have a key are looked up. What could act, or make a huge value, goes through a guard."""

    class Rewriter(ast.NodeTransformer):
        def visit(self, part: ast.AST) -> ast.AST:
            if isinstance(part, ast.expr) and (key := key_of(part)):
                return ast.Name(key, ast.Load())
            shell = copy.copy(part)
            for name, value in ast.iter_fields(shell):
                setattr(shell, name, copy.copy(value) if isinstance(value, list) else value)
            self.generic_visit(shell)
            if isinstance(shell, ast.Call):
                return call_of(CALL, shell.func, *shell.args, keywords=shell.keywords)
            if isinstance(shell, ast.Subscript):
                return call_of(ITEM, shell.value, shell.slice)
            if isinstance(shell, ast.BinOp) and (operation := _GROWING.get(type(shell.op))):
                return call_of(GROW, ast.Constant(operation), shell.left, shell.right)
            return shell

    expression = ast.Expression(Rewriter().visit(node))  # type: ignore[arg-type]
    for part in ast.walk(expression):
        part.lineno = part.end_lineno = part.col_offset = part.end_col_offset = 1  # type: ignore[attr-defined]
    return compile(expression, "<recipe>", "eval", dont_inherit=True)
