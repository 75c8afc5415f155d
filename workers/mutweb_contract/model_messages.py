"""What the engine and the runner say to each other about a declared model."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class ModelPlan:
    #: Each is `module:function`, from the project's settings.
    load: str | None
    data: str | None
    train: str | None
    train_data: str | None
    seed: int
    #: Model mutants to make, or trainings on each side of a relation.
    count: int


@dataclass
class Fuzzed:
    layer: str
    index: int
    weights_changed: int
    weights: int
    correct: int
    #: Inputs that the original gets right and this mutant gets wrong: the first few, and all their classes.
    rows: list[int]
    classes_lost: list[int]


@dataclass
class Fuzzing:
    inputs: int
    correct: int
    classes: int
    mutants: list[Fuzzed]


@dataclass
class Relabelling:
    labels: list[str]
    #: Each training's answers, as indices into `labels`: -1 for a tie, and len(labels) for another value.
    original: list[list[int]] = field(default_factory=list)
    #: The same after training on renamed labels, with the renaming undone.
    permuted: list[list[int]] = field(default_factory=list)


@dataclass
class ModelAnswer:
    """One of these is set. Before it, the runner may send any number with none, to show that it is alive."""

    fuzzing: Fuzzing | None = None
    relabelling: Relabelling | None = None
    #: Why the check does not apply to this model or data.
    skipped: str | None = None
    error: str | None = None
