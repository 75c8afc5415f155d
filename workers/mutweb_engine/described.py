from dataclasses import dataclass


@dataclass(frozen=True)
class Described:
    """An operator or relation as people meet it. Comments and the reference are made from this."""

    name: str
    analysis: str
    explanation: str
    advice: str


@dataclass(frozen=True)
class Rule:
    """A reason to set a mutant aside or to doubt it."""

    name: str
    explanation: str

    def __str__(self) -> str:
        return f"{self.name}: {self.explanation}"
