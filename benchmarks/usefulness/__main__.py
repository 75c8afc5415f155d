"""The share of comments that are worth a test, and what the rules hide. See docs/comments.md."""

import argparse
import csv
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.changes import HELD_OUT, Change
from mutweb_contract.findings import Finding, Status, fingerprint

LABELS = Path(__file__).with_name("labels.csv")
HIDDEN_SAMPLE = 100


@dataclass(frozen=True)
class Case:
    change: Change
    finding: Finding

    @property
    def key(self) -> str:
        return fingerprint(str(self.change), self.finding.id)[:10]

    def __str__(self) -> str:
        """Nothing here tells a shown case from a hidden one."""
        sides = [("-", self.finding.original), ("+", self.finding.mutated)]
        diff = [f"{sign} {line}" for sign, code in sides for line in (code or "").split("\n")]
        place = f"{self.change.repository}/{self.finding.path}:{self.finding.line}"
        return "\n".join([f"## {self.key}", place, *diff, ""])


def collect() -> tuple[list[Case], list[Case], int]:
    """The comments, the survivors that rules kept from being comments, and the number of all survivors."""
    shown, hidden, survivors = [], [], 0
    for change in HELD_OUT:
        survived = {one.id for one in change.without_rules() if one.status is Status.SURVIVED}
        findings = change.searched()
        shown += [Case(change, one) for one in findings if one.commented]
        hidden += [
            Case(change, one) for one in findings if one.rule and not one.commented and one.id in survived
        ]
        survivors += len(survived)
    return shown, hidden, survivors


def sample_of(hidden: list[Case]) -> list[Case]:
    """Keys are hashes, so the lowest are a random sample that a small change of rules leaves nearly whole."""
    return sorted(hidden, key=lambda case: case.key)[:HIDDEN_SAMPLE]


def share(cases: list[Case], labels: dict[str, str]) -> str:
    if not cases:
        return "there are none"
    useful = sum(labels[case.key] == "yes" for case in cases)
    low, high = binomtest(useful, len(cases)).proportion_ci(method="wilson")
    return f"{useful} of {len(cases)}, {useful / len(cases):.1%} (95% interval {low:.0%} to {high:.0%})"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    shown, hidden, survivors = collect()
    sample = sample_of(hidden)
    with LABELS.open(newline="") as file:
        labels = {row["key"]: row["cause"] or row["label"] for row in csv.DictReader(file)}
    if unlabelled := [case for case in shown + sample if case.key not in labels]:
        random.Random(0).shuffle(unlabelled)
        print(*sorted(unlabelled, key=lambda case: str(case.change)), sep="\n")
        raise SystemExit(f"Label these {len(unlabelled)} cases by rubric.md, in {LABELS.name}.")
    print(f"{len(HELD_OUT)} changes of {len({change.package for change in HELD_OUT})} packages")
    print(f"Comments worth a test: {share(shown, labels)}; {Counter(labels[case.key] for case in shown)}")
    tested = [case for case in shown if case.finding.suggested_test]
    print(f"Of those with a suggested test: {share(tested, labels)}")
    print(f"Of the others: {share([case for case in shown if case not in tested], labels)}")
    print(f"Rules hid {len(hidden)} of {survivors} survivors. Worth a test: {share(sample, labels)}")
    print("| Rule | Hidden | Sampled | Worth a test |\n|---|---|---|---|")
    for rule, count in Counter(case.finding.rule for case in hidden).most_common():
        sampled = [labels[case.key] for case in sample if case.finding.rule == rule]
        print(f"| {rule} | {count} | {len(sampled)} | {sampled.count('yes')} |")


if __name__ == "__main__":
    main()
