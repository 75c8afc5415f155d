"""The share of comments that get a test, and a second opinion on each test. See docs/suggestions.md."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import django_apps, numeric
from benchmarks.changes import HELD_OUT, Change
from benchmarks.subjects import confined
from mutweb_contract.findings import Finding
from mutweb_engine.mutants import mutants_of
from mutweb_engine.source import Source
from mutweb_engine.suggestions.patch import files_of

REPEATS = 5
#: Changes that are searched at a time.
AT_ONCE = 2
#: A test whose import the mutant breaks then exits as any other that fails.
_OPTIONS = ["-q", "--no-cov", "--continue-on-collection-errors"]
#: The repeats take turns with these, under which torch and numpy round as older processors do.
_PROCESSORS = [
    {},
    {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "OPENBLAS_CORETYPE": "Haswell"},
    {
        "ATEN_CPU_CAPABILITY": "default",
        "MKL_ENABLE_INSTRUCTIONS": "SSE4_2",
        "OPENBLAS_CORETYPE": "Prescott",
        "NPY_ENABLE_CPU_FEATURES": "X86_V2",
    },
]


def faults(change: Change, findings: list[Finding]) -> list[str]:
    """By plain pytest, with none of mutweb in the process, and under hash seeds that mutweb did not use."""
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(change.repository, Path(scratch, "copy"), symlinks=True))

        def pytest(files: dict[str, str], seed: int) -> int:
            for path, text in files.items():
                (copy / path).write_text(text)
            variables = {"PYTHONHASHSEED": str(seed), "PYTHONPATH": f"{copy}/src:{copy}", "TMPDIR": scratch}
            variables |= _PROCESSORS[(seed - 100) % len(_PROCESSORS)]
            command = [str(change.python()), "-B", "-m", "pytest", *_OPTIONS, *files]
            return subprocess.run(
                [*confined(Path(scratch)), *command],
                cwd=copy,
                env=os.environ | variables,
                capture_output=True,
            ).returncode

        if findings and any(pytest(files_of(findings), 100 + repeat) for repeat in range(REPEATS)):
            found.append(f"{change}: a test fails on the original")
        for finding in findings:
            original = (file := copy / (finding.path or "")).read_bytes()
            mutants = mutants_of(Source(finding.path or "", original), [finding.line or 0])
            file.write_bytes(next(each for each in mutants if each.id == finding.id).content())
            if pytest(files_of([finding]), 100) != 1:
                found.append(f"{change}: the test of {finding.id} does not fail on its mutant")
            file.write_bytes(original)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--numeric", action="store_true", help="on packages that use PyTorch or NumPy")
    parser.add_argument("--django", action="store_true", help="on Django apps")
    asked = parser.parse_args()
    changes = numeric.HELD_OUT if asked.numeric else django_apps.HELD_OUT if asked.django else HELD_OUT
    changes[0].python()
    # Not in threads: changes share an environment and releases, and verdicts want an idle machine.
    for change in changes:
        change.without_rules()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        comments = dict(zip(changes, threads.map(Change.plain_comments, changes), strict=True))
    tested = {change: [each for each in found if each.suggested_test] for change, found in comments.items()}
    print("| Package | Comments | With a test |\n|---|---|---|")
    for package in dict.fromkeys(change.package for change in changes):
        own = [change for change in changes if change.package == package]
        print(f"| {package} | {sum(len(comments[c]) for c in own)} | {sum(len(tested[c]) for c in own)} |")
    print(f"| All | {sum(map(len, comments.values()))} | {sum(map(len, tested.values()))} |")
    reasons = (
        each.unsuggested or "Not a survivor"
        for found in comments.values()
        for each in found
        if not each.suggested_test
    )
    print(
        *Counter("".join(c for c in each if c not in "0123456789,") for each in reasons).most_common(),
        sep="\n",
    )
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        wrong = [fault for found in threads.map(faults, tested, tested.values()) for fault in found]
    print(f"Wrong or flaky: {len(wrong)}", *wrong, sep="\n")


if __name__ == "__main__":
    main()
