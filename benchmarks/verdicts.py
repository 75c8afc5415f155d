"""Checks every verdict on the subjects the slow way, and on other numbers of jobs: `make verdicts`."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.subjects import MUTWEB, PEERS, Subject, chosen, turn_rules_off

_COLUMNS = ("killed", "timeout", "survived", "no_coverage", "equivalent")
_OTHER_JOBS = ("1", "8")


def _report(subject: Subject, python: Path, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        turn_rules_off(folder := subject.unpack(Path(scratch)))
        command = [MUTWEB, "run", str(folder), "--all", "--only", subject.source, "--no-cache", "--json", "-"]
        done = subprocess.run([*command, "--python", str(python), *options], capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def _faults(subject: Subject, python: Path) -> list[Any]:
    """Prints the subject's row."""
    report = _report(subject, python, "--jobs", "2", "--verify")
    statuses = {finding["id"]: finding["status"] for finding in report["findings"]}
    wrong = [finding for finding in report["findings"] if finding["id"] in report["verification"]["wrong"]]
    others = (each for jobs in _OTHER_JOBS for each in _report(subject, python, "--jobs", jobs)["findings"])
    differing = [finding for finding in others if finding["status"] != statuses[finding["id"]]]
    counts = Counter(statuses.values())
    cells = [*(counts[name] for name in _COLUMNS), report["verification"]["checked"], len(wrong)]
    print(f"| {subject} | {' | '.join(map(str, cells))} | {len(differing)} |", flush=True)
    return wrong + differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*")
    parser.add_argument("--python", default="python3.12", help="For the subjects' tests.")
    arguments = parser.parse_args()
    print("| Package | Killed | Timeout | Survived | No coverage | Equivalent | Checked | Wrong | Differ |")
    print("|---" * (len(_COLUMNS) + 4) + "|")
    has_faults = False
    for subject in chosen(arguments.subjects):
        for each in _faults(subject, subject.python(PEERS, arguments.python)):
            has_faults = True
            place = f"{each['path']}:{each['line']} {each['mutated'].strip()}"
            print(f"{place}: {each['status']}. {each['reason']}", file=sys.stderr, flush=True)
    sys.exit(has_faults)


if __name__ == "__main__":
    main()
