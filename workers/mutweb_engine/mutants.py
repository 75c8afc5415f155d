"""Turns a source file into its mutants."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

import libcst as cst

from mutweb_contract.findings import fingerprint
from mutweb_engine import features
from mutweb_engine.contexts import callee_of, context_of
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.operators.base import Operator
from mutweb_engine.settings import Settings
from mutweb_engine.site import Site, sites
from mutweb_engine.source import Edit, Source, Tree, Unreadable
from mutweb_engine.suppression import Suppression
from mutweb_engine.survivors import pattern_of
from mutweb_engine.survivors.appeal import appeal_of
from mutweb_engine.survivors.base import Change, Pattern
from mutweb_engine.variables import Variables

# Reformatting must not bring back a comment that was voted Not useful.
_LAYOUT = re.compile(r" #.*|[\s,]")
_HOLD_EXPRESSIONS = (
    *(cst.SimpleStatementLine, cst.SimpleStatementSuite, cst.BaseCompoundStatement),
    *(cst.Parameters, cst.MatchCase, cst.ExceptHandler, cst.ExceptStarHandler),
)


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
    #: The name of the rule that suppresses it.
    rule: str | None = None
    #: What it would mean if it survived.
    pattern: Pattern | None = None
    appeal: float = 1.0
    gap: str | None = None
    context: str | None = None
    callee: str | None = None
    features: dict[str, float | str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return self.source.path

    def content(self) -> bytes:
        return self.source.edited(self.edit)


def mutants_of(
    source: Source,
    changed: Collection[int] | None = None,
    settings: Settings | None = None,
    operators: Sequence[Operator] = CODE_OPERATORS,
) -> list[Mutant]:
    """The mutants that touch a changed line, or all. Whether they compile is the runner's to say."""
    try:
        return list(_Maker(Tree(source), settings or Settings()).mutants(changed, operators))
    except RecursionError as error:
        raise Unreadable("it is nested too deeply") from error


class _Maker:
    def __init__(self, tree: Tree, settings: Settings) -> None:
        self._tree = tree
        self._rules_off = settings.rules_off
        self._variables = Variables()
        self._suppression = Suppression(tree, settings, self._variables)
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._gaps: dict[cst.CSTNode, str] = {}

    def mutants(self, changed: Collection[int] | None, operators: Sequence[Operator]) -> Iterator[Mutant]:
        source = self._tree.source
        for site in sites(self._tree):
            for operator in operators:
                for edit in operator.generate(site):
                    # Numbered before narrowing to the change, so that ids do not depend on the base.
                    identity = self._fingerprint(site, operator.name, *_normalised(site, edit))
                    gap, lines = self._gap(site), source.line_range(edit.span)
                    if changed is None or any(line in changed for line in lines):
                        yield self._mutant(
                            Change(site, operator.name, edit, self._variables), identity, gap, lines
                        )

    def _mutant(self, change: Change, identity: str, gap: str, lines: range) -> Mutant:
        site, statement = change.site, change.statement
        jumps = isinstance(statement.node, cst.Break | cst.Continue)
        around = next(islice(site.statements(), 1, None), statement) if jumps else statement
        rule = self._suppression.rule(site, lines)
        return Mutant(
            id=identity,
            operator=change.operator,
            source=self._tree.source,
            edit=change.edit,
            scope=site.scope(),
            lines=lines,
            reach=statement.lines(),
            wide_reach=around.lines(),
            suppressed=str(rule) if rule else None,
            rule=rule.name if rule else None,
            pattern=None if rule else pattern_of(change, self._rules_off),
            appeal=1.0 if rule else appeal_of(change),
            gap=gap,
            context=context_of(site),
            callee=callee_of(site),
            features={} if rule else features.of_code(site, change.edit),
        )

    def _fingerprint(self, site: Site, *parts: str) -> str:
        identity = (self._tree.source.path, site.scope(), *parts)
        self._seen[identity] += 1
        return fingerprint(*identity, self._seen[identity])

    def _gap(self, site: Site) -> str:
        """Of its simple statement, or in a header of its whole expression."""
        inside = takewhile(lambda outer: not isinstance(outer.node, _HOLD_EXPRESSIONS), site.outward())
        whole = list(inside)[-1]
        if whole.node not in self._gaps:
            self._gaps[whole.node] = self._fingerprint(whole, _LAYOUT.sub("", whole.text()))
        return self._gaps[whole.node]


def _normalised(site: Site, edit: Edit) -> tuple[str, str]:
    text, around = site.tree.source.text, site.span()
    start, end = min(around.start, edit.span.start), max(around.end, edit.span.end)
    after = text[start : edit.span.start] + edit.replacement + text[edit.span.end : end]
    return "".join(text[start:end].split()), "".join(after.split())
