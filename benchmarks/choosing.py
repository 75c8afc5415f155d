"""Chooses new held-out changes down a list of packages, without running mutweb. See docs/comments.md."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import PathDistribution, distributions
from itertools import islice
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from benchmarks.changes import DEVELOPMENT, HELD_OUT, python_for_tests
from benchmarks.subjects import Subject, confined, package_index
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings

_LEFT_OUT = re.compile(
    r"pytest|^types-|-stubs$|^(mypy-boto3|azure|google|aws|alibabacloud|tencentcloud|pyobjc)-"
)
_MOST_BYTES, _RELEASES, _CHANGES = 500_000, 12, 3
_FEWEST_LINES, _MOST_LINES = 40, 600
_SECONDS, _CPU_SECONDS = 5, 3


def releases_of(name: str) -> list[Subject]:
    """The newest first."""
    found = {}
    with package_index() as index:
        for file in index.get_project_page(name).packages:
            stem, _, version = file.filename.removesuffix(".tar.gz").rpartition("-")
            if file.filename.endswith(".tar.gz") and canonicalize_name(stem) == name and not file.is_yanked:
                try:
                    found[Version(version)] = Subject(name.replace("-", "_"), version, ""), file.size or 0
                except InvalidVersion:
                    continue
    newest = [found[each] for each in sorted(found, reverse=True) if not each.is_prerelease][:_RELEASES]
    return [subject for subject, _ in newest] if newest and newest[0][1] <= _MOST_BYTES else []


@cache
def _installed() -> set[str]:
    folders = [str(each) for each in python_for_tests().parents[1].glob("lib/*/site-packages")]
    return {canonicalize_name(each.name) for each in distributions(path=folders)}


def passes(folder: Path) -> bool:
    """Asking first for what it requires spares most of the runs."""
    lines = PathDistribution(folder).metadata.get_all("Requires-Dist", [])
    required = {canonicalize_name(re.split(r"[^\w.-]", each)[0]) for each in lines if ";" not in each}
    if not (required <= _installed() and any(folder.rglob("*test*.py"))):
        return False
    limits = ["prlimit", f"--cpu={_CPU_SECONDS}", f"--as={2**31}", "timeout", "--signal=KILL", str(_SECONDS)]
    command = [*confined(folder.parent), *limits, str(python_for_tests()), "-B", "-m", "pytest", "-xq"]
    variables = {"PATH": os.defpath, "PYTHONPATH": f"{folder}/src:{folder}", "TMPDIR": str(folder.parent)}
    done = subprocess.run(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    return not done.returncode and b" passed" in done.stdout


def lines_added(earlier: Path, later: Path) -> int:
    added = 0
    for path in Project.of(RunRequest(later, settings=Settings())).mutable_files():
        before = earlier / path if (earlier / path).is_file() else os.devnull
        command = ["git", "diff", "--no-index", "--numstat", "--text", str(before), str(later / path)]
        counted = re.match(rb"\d+", subprocess.run(command, capture_output=True).stdout)
        added += int(counted[0]) if counted else 0
    return added


def chain_of(name: str) -> list[str]:
    """Versions, the oldest first. Each but that one passes its tests."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:

        @cache
        def folder(release: Subject) -> Path:
            return release.unpack(Path(scratch, release.version))

        releases = releases_of(name)
        if len(releases) < 2 or not passes(folder(releases[0])):
            return []
        chain = releases[:1]
        for release in releases[1:]:
            if (added := lines_added(folder(release), folder(chain[-1]))) > _MOST_LINES:
                if len(chain) > 1 or not passes(folder(release)):
                    break
                chain = [release]
            elif added >= _FEWEST_LINES:
                chain.append(release)
                if len(chain) > _CHANGES or not passes(folder(release)):
                    break
    is_small = releases[0].archive.stat().st_size <= _MOST_BYTES
    return [each.version for each in reversed(chain)] if len(chain) > 1 and is_small else []


def entry_for(name: str) -> str | None:
    try:
        chain = chain_of(name)
    except (Exception, SystemExit) as error:  # Among thousands of packages, every kind of fault turns up.
        print(f"Passed over {name}: {error!r}", file=sys.stderr)
        return None
    return f'"{name.replace("-", "_")}": "{" ".join(chain)}",' if chain else None


def names_in(rankings: list[Path]) -> list[str]:
    rows = (row for ranking in rankings for row in json.loads(ranking.read_text())["rows"])
    return list(dict.fromkeys(canonicalize_name(row["project"]) for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rankings", type=Path, nargs="+", help="top-pypi-packages.json, of one month or more")
    parser.add_argument("packages", type=int, help="how many to choose")
    parser.add_argument("--from-top", action="store_true", help="and not after the last that is held out")
    parser.add_argument("--not-in", type=Path, action="append", default=[], help="a ranking that is used up")
    arguments = parser.parse_args()
    names, used = names_in(arguments.rankings), set(names_in(arguments.not_in))
    used |= {canonicalize_name(change.package) for change in [*DEVELOPMENT, *HELD_OUT]}
    start = 0 if arguments.from_top else names.index(canonicalize_name(HELD_OUT[-1].package))
    python_for_tests()
    with ThreadPoolExecutor((os.cpu_count() or 1) + 1) as threads:
        waiting = [name for name in names[start:] if name not in used and not _LEFT_OUT.search(name)]
        for entry in islice(filter(None, threads.map(entry_for, waiting)), arguments.packages):
            print(entry, flush=True)
        threads.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
