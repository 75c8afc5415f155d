"""Scores a repository's last commits in turn, with and without reuse, and compares. See docs/verdicts.md."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.subjects import project_python
from mutweb_contract.findings import DETECTED, Finding, Status
from mutweb_contract.sampling import REUSED
from mutweb_engine import pipeline
from mutweb_engine.code.reuse.memory import FileStore
from mutweb_engine.request import RunRequest


def scored(folder: Path, store: FileStore | None) -> tuple[dict[str, Finding], str, float]:
    started = time.perf_counter()
    report = pipeline.run(RunRequest(folder, python=str(project_python()), verdicts=store))
    tested = {each.id: each for each in report.findings if each.status in (*DETECTED, Status.SURVIVED)}
    said = next((note.message for note in report.notes if note.kind == "reuse"), "")
    return tested, said, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="Its tests must need only pytest.")
    parser.add_argument("--head", default="HEAD")
    parser.add_argument("--commits", type=int, default=20)
    asked = parser.parse_args()
    total = reused = stale = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "clone")
        store = FileStore(folder, Path(scratch, "cache"))
        subprocess.run(["git", "clone", "--quiet", asked.repository, folder], check=True)
        listing = ["git", "rev-list", "--first-parent", "--reverse", f"-{asked.commits + 1}", asked.head]
        for index, commit in enumerate(subprocess.check_output(listing, cwd=folder, text=True).split()):
            subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder, check=True)
            found, said, seconds = scored(folder, store)
            if not index:
                continue
            kept = [each for each in found.values() if REUSED in each.measures]
            afresh = scored(folder, None)[0] if kept else {}
            wrong = [
                each.id
                for each in kept
                if each.id not in afresh or (each.status in DETECTED) != (afresh[each.id].status in DETECTED)
            ]
            total, reused, stale = total + len(found), reused + len(kept), stale + len(wrong)
            print(f"{commit[:8]} {seconds:5.1f} s  {said}", *wrong, flush=True)
    print(f"Reused {reused:,} of {total:,} verdicts ({reused / total:.0%}). Stale: {stale}.")
    sys.exit(bool(stale))


if __name__ == "__main__":
    main()
