from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from mutweb_contract.findings import Status
from mutweb_engine.described import Rule
from mutweb_engine.site import Site
from mutweb_engine.source import Edit
from mutweb_engine.variables import Variables


@dataclass(frozen=True)
class Change:
    site: Site
    operator: str
    edit: Edit
    variables: Variables

    @cached_property
    def statement(self) -> Site:
        return next(self.site.statements())

    @cached_property
    def function(self) -> str:
        """The name of the innermost function around it."""
        functions = [node for node in self.site.definitions() if isinstance(node, cst.FunctionDef)]
        return functions[-1].name.value if functions else ""

    @cached_property
    def parameter(self) -> cst.Param | None:
        """The one whose default it changes."""
        return next((one.node for one in self.site.outward() if isinstance(one.node, cst.Param)), None)

    @cached_property
    def moved_boundary(self) -> cst.Comparison | None:
        """The comparison, if the change is `<` to `<=` or the like."""
        node, before = self.site.node, self.site.tree.text(self.edit.span)
        if not isinstance(node, cst.Comparison) or self.operator != "relational":
            return None
        return node if before[0] == self.edit.replacement[0] else None


Matches = Callable[[Change], bool]


@dataclass(frozen=True)
class Pattern(Rule):
    #: Those whose mutants it can match; empty for all.
    operators: tuple[str, ...]
    matches: Matches
    #: What a survivor that it matches becomes. One that stays a survivor is doubtful, and ranked down.
    status: Status
    #: Worth a comment all the same, though not for a test.
    is_advice: bool


def pattern(
    name: str, explanation: str, *operators: str, status: Status, is_advice: bool = False
) -> Callable[[Matches], Pattern]:
    return lambda matches: Pattern(name, explanation, operators, matches, status, is_advice)
