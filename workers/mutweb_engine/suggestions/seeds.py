"""The inputs that the covering tests really pass, recorded in one more run of a few of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from zlib import crc32

from mutweb_contract.messages import function_of
from mutweb_contract.probe_messages import Recorded, RecordingPlan, Seed
from mutweb_engine.code.job import Suite
from mutweb_engine.code.profile import Profile
from mutweb_engine.runner import RunnerLost
from mutweb_engine.suggestions import starts
from mutweb_engine.suggestions.scripts import Parsed
from mutweb_engine.suggestions.target import Target

_TESTS_PER_TARGET = 30
_SECONDS_PER_TARGET, _SECONDS_IN_ALL = 2, 60
_TRACING_SLOWDOWN = 20
_MOST_SEEDS = 50_000


@dataclass
class Recording:
    seeds: list[Seed] = field(default_factory=list)
    import_path: list[str] = field(default_factory=list)
    #: By path.
    modules: dict[str, str] = field(default_factory=dict)
    #: By `module.name`, a better module to import that from.
    exported: dict[str, str] = field(default_factory=dict)
    #: What a new test must be marked with to be run.
    marks: list[str] = field(default_factory=list)
    #: If the tests set Django up: a file of theirs, whose collection does that.
    django_test_file: str | None = None

    @cached_property
    def sample(self) -> list[tuple[Parsed, str]]:
        """Of all the seeds, each with its origin. Every search reads it."""
        return starts.varied(self.seeds)

    @cached_property
    def folders(self) -> dict[str, str]:
        """By top-level name, where the tests found each of the project's modules and packages."""
        found: dict[str, str] = {}
        for path, name in self.modules.items():
            file = PurePosixPath(path)
            depth = name.count(".") + (file.stem == "__init__")
            found |= {name.partition(".")[0]: str(each) for each in file.parents[depth : depth + 1]}
        return found

    def reaching(self, target: Target) -> list[Seed]:
        """Where none is known to, any may."""
        wanted = {(target.path, line) for line in target.lines}
        own = [seed for seed in self.seeds if not wanted.isdisjoint(seed.lines)]
        return own or [seed for seed in self.seeds if seed.origin != "inner"]


def record(suite: Suite, profile: Profile, targets: Sequence[Target]) -> Recording:
    """The targets that matter most come first."""
    tests: dict[str, None] = {}
    watched: dict[str, set[int]] = defaultdict(set)
    for target in targets:
        watched[target.path] |= target.lines
        if profile.cost(tests) < _SECONDS_IN_ALL:
            tests |= dict.fromkeys(_varied_tests(target, profile))
    lines = {path: sorted(each) for path, each in watched.items()}
    found, runner = Recording(), suite.lab.start_runner("inputs.recording")
    patience = 30 + _TRACING_SLOWDOWN * (profile.collection_seconds + _SECONDS_PER_TARGET)
    with suppress(RunnerLost):  # What it gave until then is still of use.
        runner.send(RecordingPlan(suite.pytest_args, list(tests), sorted(profile.test_files), lines))
        for _ in range(len(tests) + 1):
            if (part := runner.receive(Recorded, patience)).finished:
                found.import_path, found.modules, found.exported = (
                    part.import_path,
                    part.modules,
                    part.exported,
                )
                found.marks = [each for each in part.marks if each.isidentifier()]
                found.django_test_file = part.django_test_file
                break
            found.seeds += part.seeds[: _MOST_SEEDS - len(found.seeds)]
    runner.close(patiently=False)
    return found


def _varied_tests(target: Target, profile: Profile) -> list[str]:
    """The cases of one function are alike, so each function gets its turn before the next case."""
    turns: Counter[str] = Counter()
    ranked = []
    for test in target.tests:
        turns[function_of(test)] += 1
        if profile.seconds.get(test, 0) < _SECONDS_PER_TARGET:
            turn = turns[function_of(test)], crc32(test.encode(errors="replace"))
            ranked.append((profile.seconds.get(test, 0) > 0.1, turn, test))
    chosen: list[str] = []
    for *_, test in sorted(ranked)[:_TESTS_PER_TARGET]:
        if profile.cost(chosen) < _SECONDS_PER_TARGET:
            chosen.append(test)
    return chosen
