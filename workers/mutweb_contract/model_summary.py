"""What a run found out about one declared model as a whole."""

from __future__ import annotations

from dataclasses import dataclass, field

from mutweb_contract.evidence import Block


@dataclass
class ClassScore:
    label: str
    inputs: int
    #: Inputs that the original gets right. Only these can kill.
    correct: int
    #: The percentage of kept mutants that are killed for this class.
    score: float | None
    weak: bool


@dataclass
class LayerScore:
    layer: str
    mutants: int
    kept: int
    killed: int
    score: float | None


@dataclass
class ModelSummary:
    name: str
    task: str
    #: Of its structure and weights: another digest is another version.
    digest: str
    architecture: str
    parameters: int
    device: str
    inputs: int
    mutants: int
    kept: int
    score: float | None
    accuracy: float | None = None
    squared_error: float | None = None
    classes: list[ClassScore] = field(default_factory=list)
    layers: list[LayerScore] = field(default_factory=list)
    #: Over the kept mutants: the mean for the test inputs, and what 95% of those stay within.
    label_change_rate: float | None = None
    label_change_threshold: float | None = None
    #: The rows whose label changes most, the highest first.
    fragile_rows: list[int] = field(default_factory=list)
    #: Example inputs of the weak classes.
    evidence: list[Block] = field(default_factory=list)
