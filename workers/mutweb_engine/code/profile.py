"""What the clean runs showed: which tests reach which lines, how long they take, and what they share."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mutweb_contract.messages import COLLECTION, EXIT, SHARED, Road, Step, Trace, function_of

RED = "fails without any mutant"
FLAKY = "is flaky: it passes and fails without any mutant"


class Coverage:
    """For each line, the steps that reached it, as the bits of an integer. The first is collection."""

    def __init__(self, steps: Sequence[Step], blind: Iterable[str] = ()) -> None:
        self._ids = [step.id for step in steps]
        self._lines: dict[tuple[str, int], int] = defaultdict(int)
        self._introspected: dict[str, set[int]] = defaultdict(set)
        self._everywhere = 0
        #: Steps that tracing breaks, so that their lines are unknown.
        self.blind = set(blind)
        for index, step in enumerate(steps):
            bit = 1 << index
            if step.trace is None or step.trace.blind or step.id in self.blind:
                self._everywhere |= bit
            if step.trace:
                for path, lines in [*step.trace.lines.items(), *step.trace.introspected.items()]:
                    for line in lines:
                        self._lines[path, line] |= bit
                for path, lines in step.trace.introspected.items():
                    self._introspected[path].update(lines)
        self.files = {path for path, _ in self._lines}

    def reaching(self, path: str, lines: Iterable[int]) -> list[str]:
        # Line 0 stands for a whole file that was read as text.
        bits = self._everywhere | self._lines.get((path, 0), 0)
        for line in lines:
            bits |= self._lines.get((path, line), 0)
        return [self._ids[index] for index, bit in enumerate(reversed(f"{bits:b}")) if bit == "1"]

    def at_import(self, path: str, lines: Iterable[int]) -> bool:
        return any(self._lines.get((path, line), 0) & 1 for line in lines)

    def introspected(self, path: str, lines: Iterable[int] | None = None) -> bool:
        """Whether something other than Python itself read these lines, or any of the file."""
        read = self._introspected.get(path, set())
        return bool(read) if lines is None else 0 in read or not read.isdisjoint(lines)


@dataclass
class Profile:
    #: The tests that count, in the suite's order.
    tests: list[str]
    coverage: Coverage
    #: What runs after collection, but before the `swap` road forks.
    before_fork: Coverage
    #: The traced run's steps, by id.
    traced: Mapping[str, Step]
    seconds: dict[str, float]
    #: By road, what a test may spend on work that the plain runs were spared, by forking late or by a cache.
    head_start: Mapping[Road, float]
    #: Regions of state that each test can see, and those that it changes.
    reads: Mapping[str, frozenset[str]]
    writes: Mapping[str, frozenset[str]]
    #: The roads that may be used, quickest first. The first has run the whole suite as a fresh process does.
    roads: Sequence[Road]
    loaded_before: Mapping[str, Sequence[str]]
    direct: bool
    deferrable: bool
    python: tuple[int, ...]
    peak_memory: int
    test_files: frozenset[str]
    #: Tests that no verdict may rest on, and why: those not run, and those that others need to have run.
    excluded: dict[str, str]
    tolerated: Mapping[str, str]
    #: The suite loads numpy or torch, whose random generators mutweb does not seed.
    has_unseeded_generators: bool
    #: Tests and test files that are skipped for a reason that names a GPU.
    gpu_skips: Sequence[str] = ()
    position: dict[str, int] = field(init=False)
    suite_seconds: float = field(init=False)
    #: Tracing changes no test's result, and no compiler runs the project's code behind its back.
    is_traceable: bool = field(init=False)

    def __post_init__(self) -> None:
        self.position = {test: index for index, test in enumerate(self.tests)}
        self.suite_seconds = self.cost(self.tests)
        traces = [step.trace for step in self.traced.values() if step.trace]
        self.is_traceable = not (self.coverage.blind or any(one.blind or one.compiled for one in traces))
        self._writers = [test for test in self.tests if self.writes[test]]
        self._needs: dict[str, list[str]] = {}
        self._cases: dict[str, list[str]] = defaultdict(list)
        for test in self.tests:
            self._cases[function_of(test)].append(test)
        self.seconds |= {function: self.cost(cases) for function, cases in self._cases.items()}

    def id_of_case(self, function: str, index: int, count: int) -> str:
        cases = self._cases.get(function, [])
        return cases[index] if 0 <= index < count == len(cases) else function

    def wholly_reliable_functions(self) -> list[str]:
        unreliable = {function_of(test) for test in [*self.excluded, *self.tolerated]}
        return [function for function in self._cases if function not in unreliable]

    def import_roads(self, paths: Collection[str]) -> list[Road]:
        """The roads that import these files after their fork."""
        return [
            road
            for road in self.roads
            if road != "swap" and not any(path in paths for path in self.loaded_before.get(road, ()))
        ]

    def left_out(self) -> dict[str, str]:
        """The tests that count in no verdict, and why."""
        return {test: why for test, why in (self.excluded | dict(self.tolerated)).items() if test != EXIT}

    def runnable(self, tests: Iterable[str]) -> list[str]:
        return [test for test in tests if test not in self.excluded]

    def cost(self, tests: Iterable[str]) -> float:
        return sum(self.seconds.get(test, 0.0) for test in tests)

    @property
    def collection_seconds(self) -> float:
        return self.seconds[COLLECTION]

    def trace_of(self, test: str) -> Trace | None:
        return self.traced[test].trace if test in self.traced else None

    def needs(self, test: str) -> list[str]:
        """The earlier tests that leave state which this one can see."""
        if test not in self._needs:
            earlier = [writer for writer in self._writers if self.position[writer] < self.position[test]]
            self._needs[test] = self._with_needs(earlier, {test}, set(self.reads[test]), self.writes)
        return self._needs[test]

    def may_fail_by_chance(self, test: str, road: Road) -> bool:
        """Drawing from a generator changes shared state. A `swap` fork inherits the project's own."""
        trace = self.trace_of(test)
        inherited = road == "swap" and not self.has_unseeded_generators and trace and not trace.side_effects
        return SHARED in self.writes.get(test, ()) and not inherited

    def independent(self, tests: Iterable[str]) -> bool:
        """Whether these tests neither leave state nor meet any, so that their order does not matter."""
        return not any(self.writes[test] or self.needs(test) for test in tests)

    def witnesses(self, covering: Iterable[str], leaks: Mapping[str, set[str]]) -> list[str]:
        """Every test that could see a mutant, with those that it needs, in the suite's order.

        `leaks` is the state that tests changed only with the mutant in place.
        """
        writes = {**self.writes, **{test: self.writes[test] | leaks[test] for test in leaks}}
        seeing, tainted = set(covering), set[str]()
        for test in self.tests:
            if test in seeing or not tainted.isdisjoint(self.reads[test]):
                seeing.add(test)
                tainted |= writes[test]
        return self._with_needs(self.tests, seeing, set(), writes)

    def _with_needs(
        self, among: Sequence[str], tests: set[str], wanted: set[str], writes: Mapping[str, frozenset[str]]
    ) -> list[str]:
        chosen = []
        for test in reversed(among):
            if test in tests or not wanted.isdisjoint(writes[test]):
                chosen.append(test)
                wanted |= self.reads[test]
        return chosen[::-1]


def regions(traced: Step, plain: Step | None) -> tuple[frozenset[str], frozenset[str]]:
    """What a test reads and writes. One that was not watched may have changed anything."""
    unseen = plain is None or not plain.reads or traced.trace is None or traced.trace.side_effects
    reads = frozenset([SHARED, *(plain.reads if plain else [])])
    return reads, frozenset([*(plain.writes if plain else []), *([SHARED] if unseen else [])])
