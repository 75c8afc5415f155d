"""What the search for inputs says about a survivor. It changes no verdict and no score."""

from collections.abc import Collection, Mapping

from mutweb_engine.described import Rule

#: Measures of the search. `EXPOSED` is 0 where it took a private name, or only wording differs.
EXPOSED, INPUTS_REACHING, INPUTS_DIFFERING = "exposed", "inputs_reaching", "inputs_differing"
#: After this many inputs that reach a survivor and show nothing, it has resisted.
LONG_SEARCH = 200

RESISTED = Rule("resisted", "A long search found no input that exposes it, though there may be one.")
CONTRIVED = Rule("contrived", "The search exposed it only by an odd input, a private name or a detail.")
UNPROVEN = Rule("unproven", "The search could not expose it, so it is shown only where little else is.")
SEARCH_DOUBTS = [RESISTED, CONTRIVED, UNPROVEN]


def has_resisted(measures: Mapping[str, float]) -> bool:
    return EXPOSED not in measures and measures.get(INPUTS_REACHING, 0) >= LONG_SEARCH


def doubt_after(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    doubt = RESISTED if has_resisted(measures) else CONTRIVED if measures.get(EXPOSED) == 0 else None
    return doubt if doubt and doubt.name not in turned_off else None


def doubt_without_proof(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    """For a search that was too short to tell, or could not be made."""
    is_open = EXPOSED not in measures and not has_resisted(measures)
    return UNPROVEN if is_open and UNPROVEN.name not in turned_off else None
