"""The share of comments that get a test, and a second opinion on each test. See docs/suggestions.md."""

import os
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.changes import HELD_OUT, Change, python_for_tests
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


def faults(change: Change, findings: list[Finding]) -> list[str]:
    """By plain pytest, with none of mutweb in the process, and under hash seeds that mutweb did not use."""
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(change.repository, Path(scratch, "copy"), symlinks=True))

        def pytest(files: dict[str, str], seed: int) -> int:
            for path, text in files.items():
                (copy / path).write_text(text)
            variables = {"PYTHONHASHSEED": str(seed), "PYTHONPATH": f"{copy}/src:{copy}", "TMPDIR": scratch}
            command = [str(python_for_tests()), "-B", "-m", "pytest", *_OPTIONS, *files]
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
    # Not in threads: changes share an environment and releases, and verdicts want an idle machine.
    python_for_tests()
    for change in HELD_OUT:
        change.without_rules()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        comments = dict(zip(HELD_OUT, threads.map(Change.plain_comments, HELD_OUT), strict=True))
    tested = {change: [each for each in found if each.suggested_test] for change, found in comments.items()}
    print("| Package | Comments | With a test |\n|---|---|---|")
    for package in dict.fromkeys(change.package for change in HELD_OUT):
        own = [change for change in HELD_OUT if change.package == package]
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
