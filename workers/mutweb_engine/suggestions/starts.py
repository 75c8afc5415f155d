"""Turns recorded tests into the short inputs that a search starts from."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from random import Random

from mutweb_contract.probe_messages import Observation, Script, Seed
from mutweb_engine.suggestions.differences import accidents
from mutweb_engine.suggestions.scripts import Parsed, bound_by, parsed

MOST_SEEDS = 90
_MOST_OF_AN_ORIGIN, _MOST_COMMANDS = 40, 4


def varied(seeds: Sequence[Seed]) -> list[tuple[Parsed, str]]:
    """As many of each origin, spread over the tests."""
    found = []
    for origin in ("test", "call", "inner"):
        scripts = list({seed.script.body: seed.script for seed in seeds if seed.origin == origin}.values())
        # Not every nth: each test gives its kinds of script in turn, so that could miss a whole kind.
        chosen = Random(0).sample(range(len(scripts)), min(len(scripts), _MOST_OF_AN_ORIGIN))
        spread = [scripts[at] for at in sorted(chosen)]
        found += [(each.with_needed_imports(), origin) for each in map(parsed, spread) if each]
    return found


def pieces(test: Parsed, original: Observation, is_anywhere: bool) -> Iterator[Script]:
    """Each statement that reaches the mutant: with only what it needs, and with what else uses that."""
    last = len(test.statements) - 1
    reaching = range(last + 1) if is_anywhere else (min(max(step, 0), last) for step in original.reached)
    steps, failing = list(dict.fromkeys(reaching)), {fact.step for fact in accidents(original)}
    commands = _commands(test, original)
    for step in steps[:: len(steps) // (MOST_SEEDS // 3) + 1]:
        yield test.only(step)
        yield test.around(step, without=failing - {step})
        if earlier := [at for at in commands if at < step]:
            yield test.only(step, after=earlier[-_MOST_COMMANDS:])
        if original.databases:
            yield test.acting_on(step, without=failing)
            # A query finds rows that no variable leads to.
            acting = (at for at in range(step) if at in original.writing or test.subjects[at])
            yield test.only(step, after=set(acting) - failing)


def _commands(test: Parsed, original: Observation) -> list[int]:
    """Statements that may set something up where no variable shows it, as `configure(...)` does."""
    silent = {fact.step for fact in original.facts if fact[1:] == ("{}", "equals", "None")}
    found = []
    for at, statement in enumerate(test.statements):
        is_a_setting = isinstance(statement, ast.Assign) and not bound_by(statement)
        is_a_call = at in silent and isinstance(getattr(statement, "value", None), ast.Call)
        if (is_a_setting or is_a_call) and re.split(r"\W", test.texts[at])[0] not in test.objects:
            found.append(at)
    return found


def without_keywords(test: Parsed, names: Collection[str]) -> Iterator[Script]:
    """A test that gives an argument has an input on which that argument's default matters."""
    for call in test.calls:
        for keyword in (each for each in call.keywords if each.arg in names):
            yield test.calling(call, [each for each in test.arguments(call) if each != test.text(keyword)])
