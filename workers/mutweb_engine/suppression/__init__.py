"""Named rules for mutants that nobody would write a test for. They stay in the report, with the rule."""

from collections import defaultdict
from collections.abc import Iterator

import libcst as cst

from mutweb_engine.described import Rule
from mutweb_engine.settings import Settings
from mutweb_engine.site import Site
from mutweb_engine.source import Tree
from mutweb_engine.suppression import declarations, django_declarations, output, tuning, unowned, wording
from mutweb_engine.suppression.base import ASSIGNMENTS, Suppressor
from mutweb_engine.suppression.own import own_rule
from mutweb_engine.suppression.pragmas import PRAGMA, Pragmas
from mutweb_engine.syntax import last_name, statements_in, walk
from mutweb_engine.variables import Variables

SUPPRESSORS = [
    unowned.generated,
    unowned.deprecation,
    output.logging,
    output.warnings,
    output.metrics,
    output.progress,
    declarations.metadata,
    declarations.flags,
    declarations.typing,
    declarations.platform_guard,
    declarations.main_guard,
    wording.exception_message,
    wording.representation,
    wording.help_text,
    tuning.timing,
    tuning.capacity,
    tuning.torch_hints,
    django_declarations.settings,
    django_declarations.layout,
]

# Not `while`: the condition of `while not ready(): sleep(1)` decides when the program goes on.
_COMPOUND = (cst.If, cst.For, cst.With, cst.Try)
#: Of variables that each feed the next.
_LONGEST_CHAIN = 10
#: A variable may be computed with these and still be arid: they change nothing.
_HARMLESS_CALLS = {
    *("len", "str", "repr", "int", "float", "round", "min", "max", "sum", "sorted", "format", "join"),
    *("time", "monotonic", "perf_counter", "now", "random", "uniform", "item", "type", "_"),
}


class Suppression:
    """Says which rule, if any, covers a site of one file."""

    def __init__(
        self, tree: Tree, settings: Settings | None = None, variables: Variables | None = None
    ) -> None:
        settings = settings or Settings()
        self._pragmas = None if PRAGMA.name in settings.rules_off else Pragmas(tree)
        self._variables = variables or Variables()
        self._by_kind: dict[type[cst.CSTNode], list[Suppressor]] = defaultdict(list)
        own = [own_rule(name, table) for name, table in settings.rules.items()]
        for suppressor in [*own, *(one for one in SUPPRESSORS if one.name not in settings.rules_off)]:
            for kind in suppressor.kinds:
                self._by_kind[kind].append(suppressor)
        self._known: dict[cst.CSTNode, Rule | None] = {}
        self._chain = 0

    def rule(self, site: Site, lines: range) -> Rule | None:
        return PRAGMA if self._pragmas and self._pragmas.cover(lines) else self._around(site)

    def reason(self, site: Site, lines: range) -> str | None:
        return str(rule) if (rule := self.rule(site, lines)) else None

    def _around(self, site: Site) -> Rule | None:
        return next(filter(None, map(self._of_whole, site.outward())), None)

    def _of_whole(self, site: Site) -> Rule | None:
        if site.node not in self._known:
            # Two variables may each be read in assigning the other.
            self._known[site.node] = None
            self._known[site.node] = self._by_a_rule(site) or self._by_its_parts(site)
        return self._known[site.node]

    def _by_a_rule(self, site: Site) -> Rule | None:
        return next((rule for rule in self._by_kind[type(site.node)] if rule.covers(site)), None)

    def _by_its_parts(self, site: Site) -> Rule | None:
        node = site.node
        if type(node) is cst.Expr:
            return self._of_whole(site.child(node.value))
        if type(node) is cst.Await:
            return self._of_whole(site.child(node.expression))
        if type(node) in _COMPOUND:
            return _if_all(map(self._of_whole, _body(site)))
        if type(node) in ASSIGNMENTS and (reads := self._variables.reads_of(site)):
            # A variable that only arid code reads, as a message or a start time often is.
            elsewhere = (read for read in reads if next(read.statements()).node is not node)
            self._chain += 1
            rule = _if_all(map(self._of_read, elsewhere)) if self._chain < _LONGEST_CHAIN else None
            self._chain -= 1
            calls = (inner for inner in walk(node) if isinstance(inner, cst.Call))
            return rule if rule and all(last_name(call) in _HARMLESS_CALLS for call in calls) else None
        return None

    def _of_read(self, site: Site) -> Rule | None:
        """Only the statement itself counts: a result does not become arid by being checked and logged."""
        for outer in site.outward():
            if type(outer.node) in _COMPOUND:
                return None
            if rule := self._of_whole(outer):
                return rule
            if isinstance(outer.node, cst.BaseSmallStatement):
                break
        return None


def _body(site: Site) -> Iterator[Site]:
    """The statements in all clauses of a compound statement."""
    node = site.node
    block = getattr(node, "body", None)
    assert isinstance(block, cst.BaseSuite)
    yield from (site.child(one) for one in statements_in(block) if not isinstance(one, cst.Pass))
    for clause in [
        *getattr(node, "handlers", ()),
        getattr(node, "orelse", None),
        getattr(node, "finalbody", None),
    ]:
        if clause:
            yield from _body(site.child(clause))


def _if_all(rules: Iterator[Rule | None]) -> Rule | None:
    first = next(rules, None)
    return first if first and all(rules) else None
