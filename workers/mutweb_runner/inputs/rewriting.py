"""Rewrites a test's statements so that they run outside its class and its module."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator
from typing import Any

from mutweb_contract.probe_messages import FOLDERS
from mutweb_runner.inputs.flattening import is_a_patch

_FOLDER_MADE_BY = {f"{name}_factory.mktemp": name for name in FOLDERS}


class AsPlainStatements(ast.NodeTransformer):
    """With no `self`, no annotation, no `mocker` and no factory of folders."""

    def __init__(self, owner: type | None, takes_cls: bool = False) -> None:
        self._selves = {"self", getattr(owner, "__name__", ""), "cls" if owner and takes_cls else ""}

    def visit_Call(self, node: ast.Call) -> ast.AST:
        starts_a_patch = is_a_patch(node) and ast.unparse(node).startswith("mocker.")
        self.generic_visit(node)
        if folder := _FOLDER_MADE_BY.get(ast.unparse(node.func)):
            return ast.Name(folder, ast.Load())
        return ast.Call(ast.Attribute(node, "start", ast.Load()), [], []) if starts_a_patch else node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name("mock", node.ctx) if node.id == "mocker" else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self._selves:
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(ast.Assign([node.target], node.value), node) if node.value else ast.Pass()

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        """Its methods have a `self` of their own, and the project may read its annotations."""
        for member in node.body:
            if isinstance(member, ast.Assign):
                self.generic_visit(member)
        node.bases = [self.visit(each) for each in node.bases]
        return node


class WithParameter(ast.NodeTransformer):
    """Writes out a fixture's `request.param`, and keeps only the branches that it takes."""

    def __init__(self, source: str) -> None:
        self._source = source

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node) == "request.param":
            return ast.parse(self._source, mode="eval").body
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        if any(isinstance(each, (ast.Name, ast.Call)) for each in ast.walk(node.test)):
            return node
        return node.body if eval(ast.unparse(node.test), {}) else node.orelse or ast.Pass()


def attributes_of_self(method: ast.AST) -> list[ast.Attribute]:
    nodes = (each for each in ast.walk(method) if isinstance(each, ast.Attribute))
    return [each for each in nodes if isinstance(each.value, ast.Name) and each.value.id == "self"]


def free_names(node: ast.AST, parameters: Collection[str] = ()) -> Iterator[str]:
    """Those that it reads, but for a function's own parameters."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in parameters:
        yield node.id
    head = getattr(node, "args", None)
    own = (
        [each.arg for each in ast.walk(head) if isinstance(each, ast.arg)]
        if isinstance(head, ast.arguments)
        else []
    )
    for child in ast.iter_child_nodes(node):
        is_in_the_body = own and child is not head and child not in getattr(node, "decorator_list", ())
        yield from free_names(child, [*parameters, *own] if is_in_the_body else parameters)


def quote_annotations(statement: ast.stmt, unready: Collection[str]) -> None:
    """Those that would fail, since in the test's module they are not evaluated."""
    for node in ast.walk(statement):
        field = "annotation" if isinstance(node, (ast.arg, ast.AnnAssign)) else "returns"
        if (hint := getattr(node, field, None)) and not isinstance(hint, ast.Constant):
            is_too_new = sys.version_info < (3, 10) and "|" in ast.unparse(hint)
            if is_too_new or any(name in unready for name in free_names(hint)):
                setattr(node, field, ast.Constant(ast.unparse(hint)))
