"""Turns a source file into its mutants."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import libcst as cst

from mutweb_contract.findings import fingerprint
from mutweb_engine import features
from mutweb_engine.contexts import context_of
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.site import Site, sites
from mutweb_engine.source import Edit, Source, Tree, Unreadable
from mutweb_engine.suppression import Suppression


@dataclass(frozen=True, eq=False)
class Mutant:
    id: str
    operator: str
    source: Source
    edit: Edit
    #: The dotted name of the classes and functions around it; empty at module level.
    scope: str
    lines: range
    #: The lines of its statement: a test that ran any of them may have run the mutant.
    reach: range
    #: For `break` and `continue`, the statement around: Python 3.9 can jump over them untraced.
    wide_reach: range
    suppressed: str | None
    context: str
    features: dict[str, float | str]

    @property
    def path(self) -> str:
        return self.source.path

    def content(self) -> bytes:
        return self.source.edited(self.edit)


def mutants_of(source: Source, changed: Collection[int] | None = None) -> list[Mutant]:
    """The mutants that touch a changed line, or all. Whether they compile is the runner's to say."""
    try:
        tree = Tree(source)
        suppression = Suppression(tree)
    except RecursionError as error:
        raise Unreadable("it is nested too deeply") from error
    seen: Counter[tuple[str, ...]] = Counter()
    mutants = []
    for site in sites(tree):
        for operator in CODE_OPERATORS:
            for edit in operator.generate(site):
                scope = ".".join(definition.name.value for definition in site.definitions())
                identity = (source.path, scope, operator.name, *_normalised(site, edit))
                # Counted before narrowing to the change, so that ids do not depend on the base.
                seen[identity] += 1
                lines = source.line_range(edit.span)
                if changed is not None and not any(line in changed for line in lines):
                    continue
                statements = site.statements()
                statement = next(statements)
                jumps = isinstance(statement.node, cst.Break | cst.Continue)
                mutants.append(
                    Mutant(
                        id=fingerprint(*identity, seen[identity]),
                        operator=operator.name,
                        source=source,
                        edit=edit,
                        scope=scope,
                        lines=lines,
                        reach=statement.lines(),
                        wide_reach=(next(statements, statement) if jumps else statement).lines(),
                        suppressed=suppression.reason(site, lines),
                        context=context_of(site),
                        features=features.of_code(site, edit),
                    )
                )
    return mutants


def _normalised(site: Site, edit: Edit) -> tuple[str, str]:
    text, around = site.tree.source.text, site.span()
    start, end = min(around.start, edit.span.start), max(around.end, edit.span.end)
    after = text[start : edit.span.start] + edit.replacement + text[edit.span.end : end]
    return "".join(text[start:end].split()), "".join(after.split())
