"""Plain pytest as the judge of a sample of any tool's verdicts, and as the measure of the least work."""

import ast
import json
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.speed.timing import Timing, timed, variables
from benchmarks.speed.tools import JOBS, Verdict
from benchmarks.subjects import Subject
from mutweb_contract.messages import function_of

_EACH_KIND, _PATIENCE = 10, 3
_PYTEST = ["python", "-m", "pytest", "-xq", "--no-cov", "-p", "no:cacheprovider"]


def wrong(subject: Subject, python: Path, verdicts: Sequence[Verdict]) -> tuple[int, int]:
    """Of up to ten kills and ten survivors: how many the whole suite contradicts, and how many there were."""
    kinds = ([each for each in verdicts if each.is_detected is kind] for kind in (True, False))
    sample = [each for kind in kinds for each in Random(0).sample(kind, min(len(kind), _EACH_KIND))]

    def fails(copy: Path) -> bool:
        command = ["timeout", str(_PATIENCE * subject.hangs_after_seconds), *_PYTEST]
        environment = variables(python, copy)
        return bool(subprocess.run(command, cwd=copy, env=environment, capture_output=True).returncode)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(int(JOBS)) as threads:
        clean, *copies = (subject.unpack(Path(scratch, str(number))) for number in range(len(sample) + 1))
        assert not fails(clean), f"The suite of {subject} fails without a mutant."
        for verdict, copy in zip(sample, copies, strict=True):
            verdict.apply(copy)
        # A tool may misreport a mutant's place. That is no wrong verdict.
        placed = [each for each in zip(sample, copies, strict=True) if _compiles(each[1] / subject.source)]
        sample, copies = [each[0] for each in placed], [each[1] for each in placed]
        results = zip(sample, copies, threads.map(fails, copies), strict=True)
        contradicted = [(each, copy) for each, copy, failed in results if each.is_detected != failed]
        for verdict, copy in contradicted:
            diff: list[str | Path] = [
                "diff",
                "--recursive",
                "--exclude=__pycache__",
                clean / subject.source,
                copy / subject.source,
            ]
            lines = subprocess.run(diff, capture_output=True, text=True).stdout.splitlines()[1:]
            said = "killed" if verdict.is_detected else "a survivor"
            print(f"Wrongly called {said}: {' '.join(' '.join(lines).split())}", file=sys.stderr)
        return len(contradicted), len(sample)


def _compiles(folder: Path) -> bool:
    try:
        return all(ast.parse(file.read_bytes()) for file in folder.rglob("*.py"))
    except SyntaxError:
        return False


def plain_run(folder: Path, python: Path) -> tuple[Timing, dict[str, float]]:
    """With the mean seconds of each test function's cases."""
    plugin = Path(shutil.copy(Path(__file__).with_name("durations.py"), folder))
    timing = timed([*_PYTEST, "-p", plugin.stem], folder, variables(python, folder), 600)
    plugin.unlink()
    seconds = defaultdict(list)
    for test, taken in json.loads((folder.parent / "durations.json").read_text()).items():
        seconds[function_of(test)].append(taken)
    return timing, {name: fmean(each) for name, each in seconds.items()}


def floor(plain: Timing, seconds: dict[str, float], report: Path) -> float:
    """One clean run, then each kill's test and each survivor's covering tests, shared among the jobs."""
    findings = json.loads(report.read_text())["findings"]
    needed = (each["covered_by"] if each["status"] == "survived" else each["killed_by"] for each in findings)
    testing = sum(seconds.get(function_of(test), 0) for tests in needed for test in tests)
    return plain.seconds + testing / int(JOBS)
