"""Checks every verdict on the subjects the slow way: python -m benchmarks.verdicts [SUBJECT]..."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.subjects import MUTWEB, chosen, turn_rules_off

_COLUMNS = ("killed", "timeout", "survived", "no_coverage", "equivalent")


def main() -> None:
    print("| Package | Killed | Timeout | Survived | No coverage | Equivalent | Checked | Wrong |")
    print("|---" * (len(_COLUMNS) + 3) + "|")
    wrong = []
    for subject in chosen(sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            folder = subject.unpack(Path(scratch))
            turn_rules_off(folder)
            command = [
                MUTWEB,
                "run",
                str(folder),
                "--all",
                "--verify",
                "--no-cache",
                "--python",
                str(subject.python()),
                "--json",
                "-",
            ]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if not done.stdout:
            sys.exit(done.stderr)
        report = json.loads(done.stdout)
        counts = Counter(finding["status"] for finding in report["findings"])
        verification = report["verification"]
        cells = [
            subject,
            *(counts[name] for name in _COLUMNS),
            verification["checked"],
            len(verification["wrong"]),
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        wrong += [finding for finding in report["findings"] if finding["id"] in verification["wrong"]]
    if wrong:
        sys.exit("\n".join(f"{f['path']}:{f['line']} {f['mutated'].strip()}: {f['reason']}" for f in wrong))


if __name__ == "__main__":
    main()
