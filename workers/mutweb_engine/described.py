from dataclasses import dataclass


@dataclass(frozen=True)
class Described:
    """An operator or relation as people meet it. Comments and the reference are made from this."""

    name: str
    analysis: str
    explanation: str
    advice: str
