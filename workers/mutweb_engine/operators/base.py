from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mutweb_engine.described import Described
from mutweb_engine.site import Site
from mutweb_engine.source import Edit

Generate = Callable[[Site], Iterator[Edit]]


@dataclass(frozen=True)
class Operator(Described):
    generate: Generate
    #: How likely a survivor is to be worth a comment before any vote. A judgement, not a measurement.
    prior: float


def operator(name: str, explanation: str, advice: str, prior: float = 1.0) -> Callable[[Generate], Operator]:
    return lambda generate: Operator(name, "code", explanation, advice, generate, prior)
