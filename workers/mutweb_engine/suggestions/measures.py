"""How natural an exposing input is and how serious its difference, as numbers for choosing comments."""

from mutweb_engine.suggestions.exposures import Exposure
from mutweb_engine.suggestions.naturalness import echoes
from mutweb_engine.suggestions.parents import Way, edge_values
from mutweb_engine.suggestions.search import Search
from mutweb_engine.survivors.searched import (
    AS_TESTS_DO,
    EXPOSED,
    INPUT_EDITS,
    INPUTS_DIFFERING,
    INPUTS_REACHING,
)


def of_search(search: Search) -> dict[str, float]:
    return {
        "inputs_tried": search.tried,
        INPUTS_REACHING: search.reaching,
        "inputs_infected": search.infected,
        INPUTS_DIFFERING: search.differing,
    }


def of_exposure(exposure: Exposure) -> dict[str, float]:
    found = {
        EXPOSED: exposure.is_natural,
        "exposed_publicly": not exposure.is_private and "helper" not in exposure.contrivances,
        AS_TESTS_DO: exposure.way is Way.AS_TESTS_DO,
        INPUT_EDITS: exposure.edits,
        "input_statements": len(exposure.parsed.statements),
        "input_edge_values": edge_values(exposure.parsed.script),
        "input_is_odd": "odd" in exposure.contrivances,
        "echoes_the_mutant": echoes(exposure.difference),
        _kind(exposure): 1,
    }
    return {name: int(value) for name, value in found.items()}


def _kind(exposure: Exposure) -> str:
    found = exposure.difference
    ours, theirs = (fact.kind if fact else "" for fact in (found.original, found.mutant))
    if ours == "says" or "wording" in exposure.contrivances:
        return "differs_in_wording"
    if ours in ("raises", "fails"):
        return "differs_in_error" if theirs in ("raises", "fails") else "only_original_raises"
    if theirs in ("raises", "fails"):
        return "only_mutant_raises"
    if found.is_weak or "".join(exposure.parsed.texts[found.step : found.step + 1]).startswith("repr("):
        return "differs_in_detail"
    if ours in ("prints", "warns"):
        return "differs_in_output"
    return "differs_in_state" if found.step >= len(exposure.parsed.statements) else "differs_in_result"
