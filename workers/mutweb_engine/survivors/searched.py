"""What the search for inputs says about a survivor. It changes no verdict and no score."""

from collections.abc import Collection, Mapping

from mutweb_engine.described import Rule

#: Measures of the search. `EXPOSED` is 0 where it took a private name, or only wording differs.
EXPOSED, INPUTS_REACHING, INPUTS_DIFFERING = "exposed", "inputs_reaching", "inputs_differing"
AS_TESTS_DO, INPUT_EDITS = "exposed_as_tests_do", "input_edits"
#: After this many inputs that reach a survivor and show nothing, it has resisted.
LONG_SEARCH = 200
#: A difference that shows on under this share of that many is more often one that nobody would call a bug.
_RARE_SHARE, _RARE_AMONG = 0.05, 100

RESISTED = Rule("resisted", "A long search found no input that exposes it, though there may be one.")
CONTRIVED = Rule("contrived", "The search exposed it only by an odd input, a private name or a detail.")
RARE = Rule("rare", "Of a hundred inputs or more that reach it, under one in twenty exposed it.")
UNPROVEN = Rule("unproven", "The search could not expose it, so it is shown only where little else is.")
SEARCH_DOUBTS = [RESISTED, CONTRIVED, RARE, UNPROVEN]


def has_resisted(measures: Mapping[str, float]) -> bool:
    return EXPOSED not in measures and measures.get(INPUTS_REACHING, 0) >= LONG_SEARCH


def is_rare(measures: Mapping[str, float]) -> bool:
    """A test's own input is never rare, however many others were tried beside it."""
    is_a_tests_own = measures.get(AS_TESTS_DO) and not measures.get(INPUT_EDITS)
    reaching, differing = measures.get(INPUTS_REACHING, 0), measures.get(INPUTS_DIFFERING, 0)
    is_seldom = reaching >= _RARE_AMONG and differing < _RARE_SHARE * reaching
    return bool(measures.get(EXPOSED)) and is_seldom and not is_a_tests_own


def is_settled(measures: Mapping[str, float]) -> bool:
    return EXPOSED in measures or has_resisted(measures)


def inputs_for_a_comment(turned_off: Collection[str]) -> int | None:
    """What a search finds after this many varied ones is nearly always rare, and so not shown."""
    return None if {RESISTED.name, CONTRIVED.name, RARE.name} & set(turned_off) else LONG_SEARCH


def doubt_after(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    holds = {RESISTED: has_resisted(measures), CONTRIVED: measures.get(EXPOSED) == 0, RARE: is_rare(measures)}
    # Whoever wants to see what resisted wants to see what nearly did.
    holds[RARE] &= RESISTED.name not in turned_off
    return next((doubt for doubt in holds if holds[doubt] and doubt.name not in turned_off), None)


def doubt_without_proof(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    """For a search that was too short to tell, or could not be made."""
    return None if is_settled(measures) or UNPROVEN.name in turned_off else UNPROVEN
