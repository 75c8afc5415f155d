"""What the code says about a mutant that survived. No pattern here keeps a mutant from being run."""

from collections.abc import Collection

from mutweb_engine.survivors import boundaries, doubts, equivalents, removals
from mutweb_engine.survivors.base import Change, Pattern

#: The first that matches is taken.
PATTERNS = [
    equivalents.dead_store,
    boundaries.tie,
    boundaries.excluded_boundary,
    equivalents.default_argument,
    equivalents.flag_loop,
    equivalents.unused_split,
    equivalents.no_result,
    equivalents.same_truth,
    doubts.memoising,
    doubts.example,
    doubts.defensive,
    doubts.stub,
    doubts.tolerance,
    doubts.likely_default,
    doubts.arbitrary_value,
    doubts.unused_default,
    doubts.unread_parameter,
    doubts.other_platform,
    doubts.random_range,
    doubts.prose,
    doubts.data_list,
    doubts.character_set,
    doubts.conversion,
    doubts.incidental,
    doubts.hashing,
    doubts.tidying,
    doubts.shortcut,
    removals.same_error,
    removals.error_text,
    removals.unread_attribute,
    removals.placeholder,
]


def pattern_of(change: Change, turned_off: Collection[str]) -> Pattern | None:
    fitting = (one for one in PATTERNS if not one.operators or change.operator in one.operators)
    return next((one for one in fitting if one.name not in turned_off and one.matches(change)), None)
