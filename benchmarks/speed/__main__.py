"""mutweb beside its peers: `make benchmark`. See docs/performance.md."""

import argparse
import json
import signal
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from benchmarks.speed import checking
from benchmarks.speed.timing import timed, variables
from benchmarks.speed.tools import TOOLS
from benchmarks.subjects import PEERS, WORK, Subject, chosen

_SUBJECTS = ["cachetools", "isodate", "semver", "rfc3986", "django_dirtyfields", "pytorch_warmup"]
#: These start pytest anew for each mutant, so their rate is steady, and a whole run takes many minutes.
_SLOW, _SLOW_SECONDS, _MOST_SECONDS = ("fest-subprocess", "cosmic-ray"), 20, 600
_PLOTS_ACROSS = 3

Row = dict[str, Any]


def measured(name: str, subject: Subject, python: Path, checks: bool) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder = subject.unpack(Path(scratch))
        tool, environment = TOOLS[name](subject, folder, python), variables(python, folder)
        command = tool.command()
        allowed = max(_SLOW_SECONDS, 2 * subject.hangs_after_seconds) if name in _SLOW else _MOST_SECONDS
        timing = timed(command, folder, environment, allowed)
        try:
            verdicts = list(tool.verdicts())
        except (OSError, ValueError):
            print(f"{name} failed on {subject}: {Path(scratch, 'err').read_text()[-1000:]}", file=sys.stderr)
            verdicts = []
        row = {"tool": name, "subject": str(subject), "run": len(verdicts), **vars(timing)}
        if checks and verdicts:
            row["wrong"], row["checked"] = checking.wrong(subject, python, verdicts)
        if name == "mutweb":
            plain, seconds = checking.plain_run(folder, python)
            row |= {"plain_seconds": plain.seconds, "plain_mb": plain.peak_mb}
            row["floor"] = checking.floor(plain, seconds, Path(scratch, "report.json"))
            row["again_seconds"] = timed(command, folder, environment, _MOST_SECONDS).seconds
    return row


def summarised(rows: list[Row]) -> list[Row]:
    """The median of each figure, for each subject and tool."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["subject"], row["tool"]].append(row | {"rate": row["run"] / row["seconds"]})
    return [
        {
            key: median(each[key] for each in same if key in each) if type(value) in (int, float) else value
            for key, value in same[0].items()
        }
        for same in groups.values()
    ]


def show(rows: list[Row]) -> None:
    print("| Package | Tool | Mutants run | Seconds | A second | Peak MB | Wrong |\n" + "|---" * 7 + "|")
    for row in rows:
        took = f"{row['seconds']:.1f}{', stopped' * row['was_stopped']}"
        checked = f"{row['wrong']:.0f} of {row['checked']:.0f}" if "wrong" in row else "Failed"
        print(f"| {row['subject']} | {row['tool']} | {row['run']:,.0f} | {took} | {row['rate']:.1f} ", end="")
        print(f"| {row['peak_mb']:.0f} | {checked} |")
    ratios = []
    for ours in (row for row in rows if row["tool"] == "mutweb"):
        peers = [row for row in rows if row["subject"] == ours["subject"] and row is not ours]
        print(
            ours["subject"],
            {key: round(ours[key], 1) for key in ("plain_seconds", "plain_mb", "floor", "again_seconds")},
        )
        if right := [row["rate"] for row in peers if row.get("wrong") == 0]:
            ratios.append(ours["rate"] / max(right))
            print(f"  {ratios[-1]:.2f} times the fastest peer with no wrong verdict")
    if ratios:
        print(f"Geometric mean: {geometric_mean(ratios):.2f}")


def plot(rows: list[Row], file: Path) -> None:
    from matplotlib.figure import Figure

    subjects = list(dict.fromkeys(row["subject"] for row in rows))
    down, across = -(-len(subjects) // _PLOTS_ACROSS), min(len(subjects), _PLOTS_ACROSS)
    figure = Figure(figsize=(3.8 * across, 2.5 * down + 0.3), layout="constrained")
    for number, subject in enumerate(subjects, 1):
        axes = figure.add_subplot(down, across, number)
        own = [row for row in rows if row["subject"] == subject][::-1]
        colours = [
            "#6e40c9" if r["tool"] == "mutweb" else "#cf222e" if r.get("wrong") else "#8c959f" for r in own
        ]
        bars = axes.barh([row["tool"] for row in own], [row["rate"] for row in own], color=colours)
        axes.bar_label(bars, fmt="%.1f", padding=2)
        axes.set(title=subject, xmargin=0.25)
    figure.supxlabel("Mutants a second. Red: a sampled verdict was wrong.", fontsize="medium")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=_SUBJECTS)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--python", default="python3.12", help="For the subjects' tests, and the peers.")
    parser.add_argument("--rows", type=Path, help="Keeps each run's figures here, and goes on from them.")
    arguments = parser.parse_args()
    # So that the tool which is running is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    file = arguments.rows
    rows: list[Row] = json.loads(file.read_text()) if file and file.exists() else []
    for repeat in range(arguments.repeats):
        for subject in chosen(arguments.subjects):
            python = subject.python(PEERS, arguments.python)
            for name in arguments.tools:
                if sum((row["tool"], row["subject"]) == (name, str(subject)) for row in rows) > repeat:
                    continue
                rows.append(measured(name, subject, python, checks=not repeat))
                print(json.dumps(rows[-1]), file=sys.stderr, flush=True)
                if file:
                    file.write_text(json.dumps(rows))
    show(summarised(rows))
    plot(summarised(rows), WORK / "speed.png")


if __name__ == "__main__":
    main()
