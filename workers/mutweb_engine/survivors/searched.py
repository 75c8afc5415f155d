"""What the search for inputs says about a survivor. It changes no verdict and no score."""

from collections.abc import Collection, Mapping

from mutweb_engine.described import Rule

#: Measures of the search. `EXPOSED` is 0 where it took a private name, or only wording differs.
EXPOSED, INPUTS_REACHING, INPUTS_DIFFERING = "exposed", "inputs_reaching", "inputs_differing"
AS_TESTS_DO, INPUT_EDITS = "exposed_as_tests_do", "input_edits"
ONLY_MUTANT_RAISES, ONLY_ORIGINAL_RAISES = "only_mutant_raises", "only_original_raises"
DOCUMENTED, IN_PRIVATE_CODE, APPEALING = "documented", "in_private_code", "appealing"
BY_UNDOCUMENTED_NAME = "exposed_by_undocumented_name"
CHANGES_A_VALUE, TUNES_A_VALUE = "changes_a_value", "tunes_a_value"
#: After this many inputs that reach a survivor and show nothing, it has resisted.
LONG_SEARCH = 200
#: A difference that shows on under this share of that many is more often one that nobody would call a bug.
_RARE_SHARE, _RARE_AMONG = 0.05, 100
#: These change a value and no logic. Where it is an input and no outcome, another would often do as well.
VALUE_OPERATORS = {"constant", "string", "slice"}
_INPUT_CONTEXTS = {"default", "argument", "condition", "index"}
#: By how many the signs for an exposure must outnumber those against, if it is not to be borderline.
_LEAD, _LEAD_OF_A_VALUE = 1, 2

RESISTED = Rule("resisted", "A long search found no input that exposes it, though there may be one.")
CONTRIVED = Rule("contrived", "The search exposed it only by an odd input, a private name or a detail.")
UNPROVEN = Rule("unproven", "The search could not expose it, so it is seldom shown.")
TUNABLE = Rule("tunable", "Another value may do as well here, so it is seldom shown.")
BORDERLINE = Rule("borderline", "Too little says that callers rely on this, so it is seldom shown.")

_NOT_OUTWEIGHED = "and too little speaks for it."
UNDOCUMENTED = Rule("undocumented", f"Its input uses a name that the docs leave out, {_NOT_OUTWEIGHED}")
MADE_UP = Rule("made-up", f"Only a call unlike those of the tests exposed it, {_NOT_OUTWEIGHED}")
RARE = Rule("rare", f"Of a hundred inputs or more, under one in twenty exposed it, {_NOT_OUTWEIGHED}")
PRIVATE = Rule("private", f"It is in a private function or class, {_NOT_OUTWEIGHED}")

SEARCH_DOUBTS = [RESISTED, CONTRIVED, UNDOCUMENTED, MADE_UP, RARE, PRIVATE, BORDERLINE, TUNABLE, UNPROVEN]


def tunes_a_value(operator: str, context: str | None, appeal: float) -> bool:
    return operator in VALUE_OPERATORS and context in _INPUT_CONTEXTS and appeal <= 1


def is_tunable(measures: Mapping[str, float], turned_off: Collection[str]) -> bool:
    return bool(measures.get(TUNES_A_VALUE)) and {TUNABLE.name, RESISTED.name}.isdisjoint(turned_off)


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


def signs_for(measures: Mapping[str, float]) -> int:
    """How many things suggest that someone relies on what the mutant changes."""
    raises = measures.get(ONLY_MUTANT_RAISES) or measures.get(ONLY_ORIGINAL_RAISES)
    return sum(map(bool, [measures.get(DOCUMENTED), raises, measures.get(APPEALING)]))


def signs_against(measures: Mapping[str, float], turned_off: Collection[str]) -> list[Rule]:
    """The most telling first. Whoever wants to see what resisted wants to see all that did not."""
    holds = {
        UNDOCUMENTED: measures.get(BY_UNDOCUMENTED_NAME),
        MADE_UP: measures.get(AS_TESTS_DO) == 0,
        RARE: is_rare(measures),
        PRIVATE: measures.get(IN_PRIVATE_CODE),
    }
    signs = [sign for sign in holds if holds[sign] and sign.name not in turned_off]
    return [] if RESISTED.name in turned_off else signs


def _lead_of(measures: Mapping[str, float], turned_off: Collection[str]) -> int:
    return signs_for(measures) - len(signs_against(measures, turned_off))


def _is_borderline(lead: int, measures: Mapping[str, float], turned_off: Collection[str]) -> bool:
    """Whoever wants to see what has no proof wants to see all that has."""
    is_wanted = {BORDERLINE.name, UNPROVEN.name, RESISTED.name} & set(turned_off)
    is_a_value = measures.get(CHANGES_A_VALUE) and TUNABLE.name not in turned_off
    return lead < (_LEAD_OF_A_VALUE if is_a_value else _LEAD) and not is_wanted


def inputs_for_a_comment(
    turned_off: Collection[str], measures: Mapping[str, float] | None = None
) -> int | None:
    """What a search finds after this many varied ones is nearly always rare. None if signs outweigh that."""
    outweighs_rarity = measures and _lead_of(measures, turned_off) > 0
    is_wanted = {RESISTED.name, CONTRIVED.name, RARE.name} & set(turned_off)
    return None if outweighs_rarity or is_wanted else LONG_SEARCH


def doubt_after(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    if EXPOSED not in measures:
        return RESISTED if has_resisted(measures) and RESISTED.name not in turned_off else None
    if not measures[EXPOSED] and CONTRIVED.name not in turned_off:
        return CONTRIVED
    lead = _lead_of(measures, turned_off)
    if lead < 0:
        return signs_against(measures, turned_off)[0]
    if is_tunable(measures, turned_off):
        return TUNABLE
    return BORDERLINE if _is_borderline(lead, measures, turned_off) else None


def doubt_at_best(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    """Before a search: the doubt that even its best outcome would leave."""
    return doubt_after({**measures, EXPOSED: 1, ONLY_MUTANT_RAISES: 1}, turned_off)


def doubt_without_proof(measures: Mapping[str, float], turned_off: Collection[str]) -> Rule | None:
    """For a search that was too short to tell, or could not be made."""
    return None if is_settled(measures) or UNPROVEN.name in turned_off else UNPROVEN
