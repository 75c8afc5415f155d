"""The `relations` analysis: does training respect what must not matter?"""

from dataclasses import replace
from itertools import combinations, product
from statistics import mean, mode

from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status
from mutweb_contract.model_messages import Relabelling
from mutweb_contract.report import Report
from mutweb_engine.described import Described
from mutweb_engine.lab import Lab
from mutweb_engine.models import declared
from mutweb_engine.project import Project
from mutweb_engine.settings import ModelSettings

PERMUTE_LABELS = Described(
    "permute-labels",
    "relations",
    "Renames the classes and trains again; the answers should change in name only.",
    "Look for training code that singles out a label, or takes labels for quantities.",
)

#: Four on each side can be split 35 ways, so chance alone singles out the true split once in 35.
_TRAININGS = 4
#: The share of answers that must change beyond the spread between seeds.
_LEAST_EFFECT = 0.05
_TIE = -1
_ROWS_REPORTED, _ROWS_SHOWN = 100, 5


def _fits(model: ModelSettings) -> bool:
    return bool(model.relations or (model.train and model.data and model.relations is None))


def applies(project: Project) -> bool:
    return bool(declared.touched(project, _fits))


def run(lab: Lab) -> Report:
    report = Report()
    for name, model in declared.chosen(lab, _fits, "`train`, `train_data` and `data`").items():
        for relation in dict.fromkeys(model.relations or [PERMUTE_LABELS.name]):
            blank = declared.blank_finding(lab, name, replace(PERMUTE_LABELS, name=relation), model.train)
            try:
                report.findings.append(_checked(lab, model, blank))
            except declared.Unanswered as unanswered:
                report.findings.append(unanswered.finding(blank))
    return report


def _checked(lab: Lab, model: ModelSettings, blank: Finding) -> Finding:
    if blank.operator != PERMUTE_LABELS.name:
        raise declared.Unanswered(Status.SKIPPED, f"Not checked: the only relation is {PERMUTE_LABELS.name}.")
    if not (model.train and model.data):
        raise declared.Unanswered(Status.SKIPPED, "Not checked: it needs `train`, `train_data` and `data`.")
    if model.task != "classification":
        raise declared.Unanswered(Status.SKIPPED, "This check is for classification models only.")
    stage = f"Training {blank.model} on renamed labels"
    measured = declared.ask(lab, stage, "relabelling", model, _TRAININGS).relabelling
    runs = [*measured.original, *measured.permuted] if measured else []
    if not measured or len(runs) != 2 * _TRAININGS or len({len(run) for run in runs}) != 1:
        raise declared.Unanswered(Status.ERROR, "The trained models did not give one answer for each input.")
    if not any(_TIE not in answers for answers in zip(*runs, strict=True)):
        raise declared.Unanswered(Status.SKIPPED, "Not checked: the model has no clear answer for any input.")
    return judge(blank, measured)


def judge(blank: Finding, measured: Relabelling) -> Finding:
    """An exact permutation test: are the two sides further apart than any other split of the trainings?"""
    runs = [*measured.original, *measured.permuted]
    everyone = range(len(runs))
    distance = {(a, b): _disagreement(runs[a], runs[b]) for a, b in product(everyone, repeat=2)}

    def across_and_within(side: tuple[int, ...]) -> tuple[float, float]:
        rest = [run for run in everyone if run not in side]
        within = [*combinations(side, 2), *combinations(rest, 2)]
        return mean(distance[pair] for pair in product(side, rest)), mean(distance[pair] for pair in within)

    # The first of these splits is the true one.
    splits = [across_and_within((0, *others)) for others in combinations(everyone[1:], _TRAININGS - 1)]
    changed, spread = splits[0]
    stands_out = all(across - within < changed - spread for across, within in splits[1:])
    violated = stands_out and changed - spread >= _LEAST_EFFECT
    blocks = [
        evidence.measure("Answers that change when the labels are renamed", 100 * changed, "%"),
        evidence.measure("Answers that change between seeds", 100 * spread, "%"),
    ]
    rows = _telling_rows(measured) if violated else []
    if rows:
        names = [*measured.labels, "another value", "a tie"]
        shown: list[list[str | float]] = [
            [row, *(names[mode(run[row] for run in side)] for side in (measured.original, measured.permuted))]
            for row in rows[:_ROWS_SHOWN]
        ]
        blocks.append(evidence.table("Inputs whose answer changed", ["Row", "Before", "After"], shown))
    return replace(
        blank,
        status=Status.VIOLATED if violated else Status.HELD,
        reason=(
            f"Renaming the classes before training changes {changed:.0%} of the answers, "
            f"where another seed changes {spread:.0%}."
        ),
        rows=rows,
        measures={"disagreement": changed, "seed_disagreement": spread},
        evidence=blocks,
    )


def _differ(this: int, that: int) -> bool:
    return this != that and _TIE not in (this, that)


def _disagreement(these: list[int], those: list[int]) -> float:
    return sum(map(_differ, these, those)) / len(these)


def _telling_rows(measured: Relabelling) -> list[int]:
    pairs = list(product(measured.original, measured.permuted))
    votes = [sum(_differ(a[row], b[row]) for a, b in pairs) for row in range(len(measured.original[0]))]
    return sorted((row for row, count in enumerate(votes) if count), key=lambda row: -votes[row])[
        :_ROWS_REPORTED
    ]
