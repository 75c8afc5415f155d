"""Where the jobs' time goes: python -m benchmarks.speed.profile [SUBJECT]..."""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

from benchmarks.subjects import PEERS, Subject, chosen, turn_rules_off
from mutweb_contract.messages import Road, Trial, TrialResult
from mutweb_engine import pipeline
from mutweb_engine.code.job import Job
from mutweb_engine.request import RunRequest

_KINDS = ("Kills", "Survivors", "Slower roads", "Timeouts", "Without a mutant")


def _kind(road: Road, trial: Trial, result: TrialResult) -> str:
    if not trial.mutated or result.stopped_by == "time":
        return "Timeouts" if trial.mutated else "Without a mutant"
    has_failed = result.unfinished or any(step.outcome == "failed" for step in result.steps)
    return "Slower roads" if road != "swap" else "Kills" if has_failed else "Survivors"


def profiled(subject: Subject, interpreter: str) -> str:
    trials: list[tuple[str, float]] = []
    run = Job.run

    def timed(job: Job, road: Road, trial: Trial, files: Mapping[str, bytes] | None = None) -> TrialResult:
        started, result = time.perf_counter(), run(job, road, trial, files)
        trials.append((_kind(road, trial, result), time.perf_counter() - started))
        return result

    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(Job, "run", timed):
        turn_rules_off(folder := subject.unpack(Path(scratch)))
        python = str(subject.python(PEERS, interpreter))
        pipeline.run(RunRequest(folder, only=[subject.source], python=python, jobs=2))
    counts, whole = Counter(kind for kind, _ in trials), sum(seconds for _, seconds in trials)
    seconds = {kind: sum(each[1] for each in trials if each[0] == kind) for kind in _KINDS}
    cells = (
        f"{seconds[kind] / whole:.0%}, {1000 * seconds[kind] / counts[kind]:,.0f} ms" if counts[kind] else ""
        for kind in _KINDS
    )
    return f"| {subject} | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*")
    parser.add_argument("--python", default="python3.12", help="For the subjects' tests.")
    arguments = parser.parse_args()
    print(f"| Package | {' | '.join(_KINDS)} |\n" + "|---" * (len(_KINDS) + 1) + "|")
    for each in chosen(arguments.subjects):
        print(profiled(each, arguments.python), flush=True)
