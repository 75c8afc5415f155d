"""Every operator and relation, by name."""

from mutweb_engine.described import Described
from mutweb_engine.models.mutation import GAUSSIAN_FUZZING
from mutweb_engine.models.relations import PERMUTE_LABELS
from mutweb_engine.operators import CODE_OPERATORS

OPERATORS: dict[str, Described] = {
    described.name: described for described in [*CODE_OPERATORS, GAUSSIAN_FUZZING, PERMUTE_LABELS]
}
