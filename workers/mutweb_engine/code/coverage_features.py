"""What the clean run tells of a mutant, for predicting whether it will survive."""

from collections.abc import Sequence

from mutweb_engine.code.profile import Profile
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant


class CoverageFeatures:
    def __init__(self, lab: Lab, profile: Profile) -> None:
        self._profile = profile

    def of(self, mutant: Mutant, covering: Sequence[str]) -> dict[str, float | str]:
        return {"tests": len(covering)}
