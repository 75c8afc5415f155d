"""What a caller asks of the pipeline, and what it hears back meanwhile."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mutweb_engine.steering import Steering


@dataclass(frozen=True)
class RunRequest:
    directory: Path
    #: A git ref to compare with; None takes the whole project.
    base: str | None = None
    only: Sequence[str] = ()
    #: The project's interpreter; None looks for its virtual environment, then takes mutweb's own.
    python: str | None = None
    #: None means one job per core.
    jobs: int | None = None
    #: Empty means those that apply.
    analyses: Sequence[str] = ()
    seed: int = 0
    verify: bool = False
    budget_seconds: float | None = None
    #: By `weight_key`, from votes. 1 is neutral and is the default; more is tried and shown sooner.
    weights: Mapping[str, float] = field(default_factory=dict)
    #: The variables that tested code sees; None passes on this process's.
    environment: Mapping[str, str] | None = None
    #: Find every test that kills each mutant, and not just one.
    matrix: bool = False
    steering: Steering = field(default_factory=Steering)


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    #: 0 while it is not known.
    total: int = 0


#: Called often, and only from the thread that called the pipeline. Raising from it stops the run.
OnProgress = Callable[[Progress], None]
