"""Every operator, relation and rule, by name."""

from mutweb_engine.described import Described, Rule
from mutweb_engine.models.mutation import GAUSSIAN_FUZZING
from mutweb_engine.models.relations import PERMUTE_LABELS
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.suppression import SUPPRESSORS
from mutweb_engine.suppression.pragmas import PRAGMA
from mutweb_engine.survivors import PATTERNS

OPERATORS: dict[str, Described] = {
    described.name: described for described in [*CODE_OPERATORS, GAUSSIAN_FUZZING, PERMUTE_LABELS]
}

RULES: dict[str, Rule] = {rule.name: rule for rule in [PRAGMA, *SUPPRESSORS, *PATTERNS]}
