"""Mutants judged per second, by mutweb and by mutmut. Run it as `python -m benchmarks.speed`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.subjects import MUTWEB, Subject, chosen, project_python, turn_rules_off

JOBS = "2"
_JUDGED = ("killed", "timeout", "survived")
# mutmut's exit codes for a mutant that had no tests or was not run.
_NOT_JUDGED = (None, 2, 5, 33, 34)


@dataclass(frozen=True)
class Timing:
    judged: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.judged / self.seconds


def _timed(command: list[str], folder: Path) -> float:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed in {folder.name}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return time.perf_counter() - started


def mutweb(subject: Subject, folder: Path, python: Path) -> Timing:
    turn_rules_off(folder)
    options = ["--all", "--only", subject.source, "--jobs", JOBS, "--no-cache", "--python", str(python)]
    seconds = _timed([MUTWEB, "run", ".", *options, "--json", "report.json"], folder)
    findings = json.loads((folder / "report.json").read_text())["findings"]
    return Timing(sum(finding["status"] in _JUDGED for finding in findings), seconds)


def mutmut(subject: Subject, folder: Path, python: Path) -> Timing:
    with (folder / "pyproject.toml").open("a") as settings:
        settings.write(
            f"\n[tool.mutmut]\nsource_paths = {[subject.source]}\nalso_copy = {list(subject.extras)}\n"
            f"pytest_add_cli_args = {['--no-cov']}\nprocess_isolation = {subject.isolation!r}\n"
        )
    seconds = _timed([str(python.with_name("mutmut")), "run", "--max-children", JOBS], folder)
    results = [
        json.loads(file.read_text())["exit_code_by_key"] for file in folder.glob("mutants/**/*.py.meta")
    ]
    codes = [code for result in results for code in result.values() if code not in _NOT_JUDGED]
    if 0 not in codes or 1 not in codes:
        sys.exit(f"mutmut is not set up right for {subject}: it must both kill and miss some mutants")
    return Timing(len(codes), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    python = project_python()
    tools: list[Callable[[Subject, Path, Path], Timing]] = [mutweb, mutmut]
    print("| Package | mutweb: judged, seconds, per second | mutmut: judged, seconds, per second | Ratio |")
    print("|---|---|---|---|")
    ratios = []
    for subject in chosen(arguments.subjects):
        runs: list[list[Timing]] = [[] for _ in tools]
        for _ in range(arguments.repeats):
            for tool, timings in zip(tools, runs, strict=True):
                with tempfile.TemporaryDirectory() as scratch:
                    timings.append(tool(subject, subject.unpack(Path(scratch)), python))
        ours, theirs = (Timing(run[0].judged, median(timing.seconds for timing in run)) for run in runs)
        ratios.append(ours.rate / theirs.rate)
        cells = [f"{timing.judged}, {timing.seconds:.1f}, {timing.rate:.1f}" for timing in (ours, theirs)]
        print(f"| {subject} | {' | '.join(cells)} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | {geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
