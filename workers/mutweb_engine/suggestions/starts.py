"""Turns recorded tests into the short inputs that a search starts from."""

from collections.abc import Collection, Iterator, Sequence

from mutweb_contract.probe_messages import Observation, Script, Seed
from mutweb_engine.suggestions.differences import accidents
from mutweb_engine.suggestions.scripts import Parsed, parsed

MOST_SEEDS = 90


def varied(seeds: Sequence[Seed]) -> list[tuple[Parsed, str]]:
    """As many of each origin, spread over the tests."""
    found = []
    for origin in ("test", "call", "inner"):
        scripts = list({seed.script.body: seed.script for seed in seeds if seed.origin == origin}.values())
        spread = scripts[:: len(scripts) // (MOST_SEEDS // 2) + 1]
        found += [(each.with_needed_imports(), origin) for each in map(parsed, spread) if each]
    return found


def pieces(test: Parsed, original: Observation, is_anywhere: bool) -> Iterator[Script]:
    """Each statement that reaches the mutant: with only what it needs, and with what else uses that."""
    last = len(test.statements) - 1
    reaching = range(last + 1) if is_anywhere else (min(max(step, 0), last) for step in original.reached)
    steps, failing = list(dict.fromkeys(reaching)), {fact.step for fact in accidents(original)}
    for step in steps[:: len(steps) // (MOST_SEEDS // 3) + 1]:
        yield test.only(step)
        yield test.around(step, without=failing - {step})


def without_keywords(test: Parsed, names: Collection[str]) -> Iterator[Script]:
    """A test that gives an argument has an input on which that argument's default matters."""
    for call in test.calls:
        for keyword in (each for each in call.keywords if each.arg in names):
            yield test.calling(call, [each for each in test.arguments(call) if each != test.text(keyword)])
