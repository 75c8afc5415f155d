"""The kill matrix: every test that kills a mutant, and the mutants that others make redundant."""

from collections import defaultdict
from collections.abc import Mapping

from mutweb_contract.findings import Finding
from mutweb_contract.messages import COLLECTION, Road, TrialResult
from mutweb_engine.code.crowding import short_of_memory
from mutweb_engine.code.job import Job
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.trials import run_trial
from mutweb_engine.mutants import Mutant

#: Each test that hangs or ends the interpreter costs another run of the suite.
MAX_RUNAWAYS = 20
_MOST_NAMED = 3


def all_killers(job: Job, profile: Profile, road: Road, mutant: Mutant) -> tuple[set[str], bool]:
    """The tests that fail in the whole suite, and whether each test got its turn."""
    runaways: list[str] = []
    doubted: set[str] = set()
    road = "fresh" if job.suite.gauges else road

    def run(mutant: Mutant | None) -> TrialResult:
        return run_trial(job, profile, road, None, mutant, going_on_without=runaways).result

    while True:
        result = run(mutant)
        failed = _steps(result, "failed")
        stopped_in_a_test = result.unfinished in profile.position
        if result.unfinished and stopped_in_a_test:
            # Another program may have taken the GPU's time.
            if result.late_on_gpu and not (
                result.unfinished in _steps(run(None), "passed")
                and run(mutant).unfinished == result.unfinished
            ):
                doubted.add(result.unfinished)
            runaways.append(result.unfinished)
        if not stopped_in_a_test or len(runaways) == MAX_RUNAWAYS or job.suite.lab.out_of_time():
            is_whole = not stopped_in_a_test and COLLECTION not in {result.unfinished, *failed}
            # Or its memory.
            if short := short_of_memory(result):
                doubted |= short - (_steps(run(None), "passed") & _steps(run(mutant), "failed"))
            return (failed.union(runaways) - doubted) & profile.position.keys(), is_whole and not doubted


def _steps(result: TrialResult, outcome: str) -> set[str]:
    return {step.id for step in result.steps if step.outcome == outcome}


def mark_redundant(findings: Mapping[Mutant, Finding]) -> None:
    """A mutant is redundant when every test that kills another one in its function kills it too."""
    needed: dict[tuple[str, str], dict[frozenset[str], str]] = defaultdict(dict)
    for mutant, finding in sorted(findings.items(), key=lambda pair: len(pair[1].killed_by)):
        killers, others = frozenset(finding.killed_by), needed[mutant.path, mutant.scope]
        finding.redundant_to = [other for tests, other in others.items() if tests <= killers][:_MOST_NAMED]
        if not finding.redundant_to:
            others[killers] = finding.id
