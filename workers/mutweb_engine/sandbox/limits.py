"""The caps on untrusted work. An administrator sets each with a MUTWEB_MAX_ variable."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from mutweb_engine.errors import UsageError

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    # For one sandbox.
    memory_mb: int = 8_000
    #: Threads count. Above the runner's own limit, which gives a runaway mutant its verdict.
    processes: int = 2_000
    cpu_seconds: int = 7_200
    disk_mb: int = 20_000
    output_mb: int = 1_000
    # For one job.
    clone_mb: int = 5_000
    job_seconds: int = 7_200
    # For one worker.
    cache_mb: int = 30_000

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Limits":
        given = {}
        for field in fields(cls):
            if text := environment.get(_variable(field.name), "").strip():
                if not (text.isdecimal() and len(text) <= 9 and int(text) > 0):
                    raise UsageError(
                        f"{_variable(field.name)} is {text!r}.", "Give a whole number from 1 to 999999999."
                    )
                given[field.name] = int(text)
        return cls(**given)

    def describe(self, name: str) -> str:
        unit = {"mb": " MB", "seconds": " s"}.get(name.rpartition("_")[2], "")
        return f"the limit of {getattr(self, name):,}{unit} ({_variable(name)})"


def _variable(name: str) -> str:
    return f"MUTWEB_MAX_{name.upper()}"
