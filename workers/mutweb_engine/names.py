"""What the names in a file stand for, by its imports and assignments."""

import re
from collections import defaultdict

import libcst as cst

from mutweb_engine.syntax import all_statements, targets_of

#: Starts a name that comes from no absolute import, so that a list called `warnings` is not the module.
LOCAL = "."


class Names:
    def __init__(self, module: cst.Module) -> None:
        self._imported: dict[str, str] = {}
        #: Functions of this file by their own name, with those of the same name in other classes.
        self.functions: dict[str, list[cst.FunctionDef]] = defaultdict(list)
        #: In any scope of the file.
        self.assigned: dict[str, list[cst.BaseExpression]] = defaultdict(list)
        for node in all_statements(module):
            if isinstance(node, cst.Import | cst.ImportFrom):
                self._note_import(node)
            elif isinstance(node, cst.FunctionDef):
                self.functions[node.name.value].append(node)
            elif isinstance(node, cst.With):
                for item in node.items:
                    if item.asname:
                        self.assigned[written(item.asname.name)].append(item.item)
            elif (
                isinstance(node, cst.Assign | cst.AnnAssign) and node.value and written(node.value) != "None"
            ):
                for target in targets_of(node):
                    self.assigned[written(target)].append(node.value)
        self.packages = {name.partition(".")[0] for name in self._imported.values()}
        self._aliases: dict[str, str] = {}
        for name, values in self.assigned.items():
            meanings = {self.resolve(value) for value in values}
            if len(meanings) == 1 and not (meaning := meanings.pop()).startswith(LOCAL):
                self._aliases[name] = meaning

    def resolve(self, node: cst.CSTNode) -> str:
        """As in `logging.getLogger().info`, for `log.info` after `log = logging.getLogger()`."""
        if isinstance(node, cst.Call):
            return f"{self.resolve(node.func)}()"
        name = written(node)
        if meaning := self._imported.get(name) or self._aliases.get(name):
            return meaning
        return (
            f"{self.resolve(node.value)}.{node.attr.value}"
            if isinstance(node, cst.Attribute)
            else LOCAL + name
        )

    def spellings(self, node: cst.CSTNode) -> set[str]:
        """What it resolves to, and what it is called unless that is the name of an import."""
        name = written(node)
        return {self.resolve(node), *([] if name.partition(".")[0] in self._imported else [LOCAL + name])}

    def match(self, node: cst.CSTNode, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, self.spellings(node)))

    def _note_import(self, node: cst.Import | cst.ImportFrom) -> None:
        if isinstance(node.names, cst.ImportStar):
            return
        origin = ""
        if isinstance(node, cst.ImportFrom):
            origin = LOCAL * bool(node.relative) + (f"{written(node.module)}." if node.module else "")
        for alias in node.names:
            name = alias.evaluated_name if origin or alias.asname else alias.evaluated_name.partition(".")[0]
            self._imported[alias.evaluated_alias or name] = origin + name


def written(node: cst.CSTNode) -> str:
    """A dotted name as it is written, with `?` for a part that is no name."""
    if isinstance(node, cst.Attribute):
        return f"{written(node.value)}.{node.attr.value}"
    if isinstance(node, cst.Call):
        return f"{written(node.func)}()"
    return node.value if isinstance(node, cst.Name) else "?"
