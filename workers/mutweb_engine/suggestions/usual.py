"""The values that the tests themselves pass. A suggested test keeps them wherever they will do."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.scripts import Parsed

#: A shorter string is left alone: a realistic one reads better than a minimal one.
READABLE = 16
#: A float with more was worked out or drawn, and not chosen.
_DIGITS = 5
_OFFERED = 3


class Usual:
    def __init__(self, tests: Sequence[Parsed] = ()) -> None:
        """The tests that reach the mutant come first."""
        self._by_role: dict[str, dict[str, type]] = defaultdict(dict)
        for test in tests:
            for node, value in test.literals:
                if _is_short(value):
                    self._by_role[test.roles[node]][repr(value)] = type(value)
        self._all = {text for texts in self._by_role.values() for text in texts}

    def __contains__(self, value: object) -> bool:
        return _is_short(value) and repr(value) in self._all

    def restored(self, script: Parsed) -> Iterator[Script]:
        """With one value that the search made up put back to one that the tests give in its place."""
        siblings = _keys_beside(script)
        for node, value in script.literals:
            known = self._by_role.get(script.roles[node], {})
            if type(value) in (int, float, str, bytes) and repr(value) not in known:
                alike = [text for text, kind in known.items() if _is_text(kind) == _is_text(type(value))]
                free = [text for text in alike if text not in siblings.get(node, ())]
                yield from (script.replacing(node, text) for text in free[:_OFFERED])


def _keys_beside(script: Parsed) -> dict[ast.expr | None, frozenset[str]]:
    """For each key of a dictionary and each member of a set, which must not be written twice."""
    found: dict[ast.expr | None, frozenset[str]] = {}
    for node in script.nodes:
        keys = node.keys if isinstance(node, ast.Dict) else node.elts if isinstance(node, ast.Set) else ()
        found |= dict.fromkeys(keys, frozenset(ast.unparse(each) for each in keys if each))
    return found


def _is_text(kind: type) -> bool:
    return kind in (str, bytes)


def _is_short(value: object) -> bool:
    if isinstance(value, str | bytes):
        return 0 < len(value) <= READABLE
    if type(value) is float and float(f"{value:.{_DIGITS}g}") != value:
        return False
    return type(value) in (int, float) and abs(value) < 1e12  # type: ignore[arg-type]
