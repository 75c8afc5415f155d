"""Moves what a test makes with `tempfile` into `tmp_path`, where an input may write and pytest tidies up."""

from __future__ import annotations

import ast
import re
from itertools import count
from typing import Any

_FOLDER = "str(tmp_path)"
_TIDIES = re.compile(r"os\.(unlink|remove|rmdir|close)|(shutil\.)?rmtree|addCleanup")


class InTmpPath(ast.NodeTransformer):
    """For one test with its fixtures, once `self` is gone from them."""

    def __init__(self) -> None:
        self._numbers = count(1)
        #: Variables that held a `TemporaryDirectory`.
        self._folders: set[str] = set()
        #: For each variable that held a descriptor, the one with its path. `open` takes either.
        self._paths: dict[str, str] = {}
        self._has_a_folder = self._has_any = False

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        """Each call of it would need another file."""
        return node

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._paths.get(node.id, node.id), node.ctx)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if self._takes_the_folder(node, "mkdtemp"):
            return _expression(_FOLDER)
        if _makes(node, "NamedTemporaryFile"):
            given = {each.arg: each.value for each in node.keywords}
            mode = next(iter(node.args), given.get("mode", ast.Constant("w+b")))
            options = [each for each in node.keywords if each.arg in ("encoding", "newline")]
            return ast.Call(_expression("open"), [_expression(f"str({self._file(node)})"), mode], options)
        if ast.unparse(node.func) == "os.fdopen":
            node.func = _expression("open")
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_a_folder = node.attr == "name" and ast.unparse(node.value) in self._folders
        return _expression(_FOLDER) if is_a_folder else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        target = node.targets[0]
        if self._takes_the_folder(node.value, "TemporaryDirectory"):
            self._folders.add(ast.unparse(target))
            return ast.Pass()
        if _makes(node.value, "mkstemp") and isinstance(target, ast.Tuple):
            file, descriptor, path = self._file(node.value), *map(ast.unparse, target.elts)
            self._paths[descriptor] = path
            return ast.parse(f"({file}).write_bytes(b'')\n{path} = str({file})").body
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> Any:
        self.generic_visit(node)
        folders = [
            each for each in node.items if self._takes_the_folder(each.context_expr, "TemporaryDirectory")
        ]
        names = [ast.unparse(each.optional_vars) for each in folders if each.optional_vars]
        node.items = [each for each in node.items if each not in folders]
        return [
            *(ast.parse(f"{each} = {_FOLDER}").body[0] for each in names),
            *([node] if node.items else node.body),
        ]

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        callee = ast.unparse(node.value.func) if isinstance(node.value, ast.Call) else ""
        is_tidying = _TIDIES.fullmatch(callee) or callee in {f"{each}.cleanup" for each in self._folders}
        return ast.Pass() if is_tidying and self._has_any else self.generic_visit(node)

    def _takes_the_folder(self, node: ast.expr, maker: str) -> bool:
        """There is one, so a second is left as it is."""
        takes = _makes(node, maker) and not self._has_a_folder
        self._has_a_folder |= takes
        self._has_any |= takes
        return takes

    def _file(self, making: Any) -> str:
        self._has_any = True
        suffixes = (getattr(each.value, "value", "") for each in making.keywords if each.arg == "suffix")
        suffix = next((each for each in suffixes if isinstance(each, str)), "")
        return f"tmp_path / {f'file{next(self._numbers)}{suffix}'!r}"


def _makes(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in (name, f"tempfile.{name}")


def _expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body
