"""How natural an exposing input is and how serious its difference, as numbers for choosing comments."""

from mutweb_engine.mutants import Mutant
from mutweb_engine.suggestions.differences import is_printed
from mutweb_engine.suggestions.exposures import Exposure
from mutweb_engine.suggestions.manual import Manual
from mutweb_engine.suggestions.naturalness import echoes
from mutweb_engine.suggestions.parents import Way, edge_values
from mutweb_engine.suggestions.search import Search
from mutweb_engine.survivors.appeal import has_a_private_part
from mutweb_engine.survivors.searched import (
    APPEALING,
    AS_TESTS_DO,
    BY_UNDOCUMENTED_NAME,
    CHANGES_A_VALUE,
    DOCUMENTED,
    EXPOSED,
    IN_PRIVATE_CODE,
    INPUT_EDITS,
    INPUTS_DIFFERING,
    INPUTS_REACHING,
    ONLY_MUTANT_RAISES,
    ONLY_ORIGINAL_RAISES,
    TUNES_A_VALUE,
    VALUE_OPERATORS,
    tunes_a_value,
)


def of_place(scope: str, manual: Manual) -> dict[str, float]:
    return {DOCUMENTED: int(manual.describes(scope)), IN_PRIVATE_CODE: int(has_a_private_part(scope))}


def of_edit(mutant: Mutant) -> dict[str, float]:
    """From the mutant alone, so that they are the same however a run is sharded."""
    return {
        APPEALING: int(mutant.appeal > 1),
        CHANGES_A_VALUE: int(mutant.operator in VALUE_OPERATORS),
        TUNES_A_VALUE: int(tunes_a_value(mutant.operator, mutant.context, mutant.appeal)),
    }


def of_names(exposure: Exposure, manual: Manual) -> dict[str, float]:
    return {BY_UNDOCUMENTED_NAME: int(manual.leaves_out_a_name_of(exposure.parsed))}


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
        return "differs_in_error" if theirs in ("raises", "fails") else ONLY_ORIGINAL_RAISES
    if theirs in ("raises", "fails"):
        return ONLY_MUTANT_RAISES
    if found.is_weak or "".join(exposure.parsed.texts[found.step : found.step + 1]).startswith("repr("):
        return "differs_in_detail"
    if ours == "warns" or (found.original and is_printed(found.original)):
        return "differs_in_output"
    return "differs_in_state" if found.step >= len(exposure.parsed.statements) else "differs_in_result"
