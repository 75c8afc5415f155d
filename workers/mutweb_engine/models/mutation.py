"""The `model` analysis: does the test data notice a model whose weights are slightly wrong?"""

from dataclasses import replace

from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status, fingerprint
from mutweb_contract.model_messages import Fuzzed, Fuzzing
from mutweb_contract.report import Report
from mutweb_engine.described import Described
from mutweb_engine.lab import Lab
from mutweb_engine.models import declared
from mutweb_engine.project import Project
from mutweb_engine.settings import ModelSettings

GAUSSIAN_FUZZING = Described(
    "gaussian-fuzzing",
    "model",
    "Adds Gaussian noise to some of one layer's weights.",
    "Add test inputs near the boundaries between classes, where a damaged model goes wrong first.",
)

_MUTANTS = 40
#: A mutant that keeps less of the original's accuracy is too broken to say anything about the data.
_KEPT_ACCURACY = 0.9


def _fits(model: ModelSettings) -> bool:
    return bool(model.data and (model.load or model.train))


def applies(project: Project) -> bool:
    return bool(declared.touched(project, _fits))


def run(lab: Lab) -> Report:
    report = Report()
    for name, model in declared.chosen(lab, _fits, "`load` and `data`").items():
        blank = declared.blank_finding(lab, name, GAUSSIAN_FUZZING, model.data)
        try:
            fuzzing = declared.ask(lab, f"Mutating the model {name}", "fuzzing", model, _MUTANTS).fuzzing
            if not fuzzing or not fuzzing.correct:
                raise declared.Unanswered(Status.SKIPPED, "Not checked: the model gets no test input right.")
            report.findings += [_judged(blank, fuzzing, mutant) for mutant in fuzzing.mutants]
        except declared.Unanswered as unanswered:
            report.findings.append(unanswered.finding(blank))
    return report


def _judged(blank: Finding, fuzzing: Fuzzing, mutant: Fuzzed) -> Finding:
    accuracy, original_accuracy = mutant.correct / fuzzing.inputs, fuzzing.correct / fuzzing.inputs
    noise = f"noise on {mutant.weights_changed} of the {mutant.weights} weights in {mutant.layer}"
    change = f"With {noise} (draw {mutant.index + 1})"
    if mutant.correct < _KEPT_ACCURACY * fuzzing.correct:
        status, effect = Status.DISCARDED, f"accuracy falls below {_KEPT_ACCURACY:.0%} of the original's"
    elif mutant.classes_lost:
        classes = ", ".join(map(str, mutant.classes_lost))
        status, effect = Status.KILLED, f"the model goes wrong on test inputs of class {classes}"
    else:
        status = Status.SURVIVED
        effect = f"none of the {fuzzing.correct} test inputs that the model gets right goes wrong"
    return replace(
        blank,
        id=fingerprint(blank.id, mutant.layer, mutant.index),
        status=status,
        reason=f"{change}, {effect}.",
        rows=mutant.rows,
        measures={
            "accuracy": accuracy,
            "original_accuracy": original_accuracy,
            "killed_classes": len(mutant.classes_lost),
            "classes": fuzzing.classes,
        },
        evidence=[
            evidence.measure("Accuracy of the original", 100 * original_accuracy, "%"),
            evidence.measure("Accuracy of the mutant", 100 * accuracy, "%"),
        ],
    )
