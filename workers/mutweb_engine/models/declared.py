"""Which declared models a run concerns, where their findings go, and how the runner is asked about them."""

import re
from collections.abc import Callable
from dataclasses import replace

from mutweb_contract.findings import Finding, Status, fingerprint
from mutweb_contract.model_messages import ModelAnswer, ModelPlan
from mutweb_engine.described import Described
from mutweb_engine.errors import UsageError
from mutweb_engine.lab import Lab
from mutweb_engine.project import Project
from mutweb_engine.request import Progress
from mutweb_engine.runner import RunnerLost
from mutweb_engine.settings import ModelSettings

Fits = Callable[[ModelSettings], bool]


class Unanswered(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def finding(self, blank: Finding) -> Finding:
        return replace(blank, status=self.status, reason=str(self))


def touched(project: Project, fits: Fits) -> dict[str, ModelSettings]:
    """The fitting models that the change concerns; all of them for a whole project."""
    changed = [path for path in project.changes if project.is_selected(path)]
    return {
        name: model
        for name, model in project.settings.models.items()
        if fits(model)
        and (
            project.base is None
            or (changed if model.paths is None else project.matching(model.paths, changed))
        )
    }


def chosen(lab: Lab, fits: Fits, needs: str) -> dict[str, ModelSettings]:
    """An analysis that was asked for by name takes every fitting model when the change touches none."""
    models = touched(lab.project, fits) or {
        name: model for name, model in lab.project.settings.models.items() if fits(model)
    }
    if not models:
        raise UsageError(
            "No declared model has what this analysis needs.",
            f"Declare one under [tool.mutweb.models.NAME] in pyproject.toml, with {needs}.",
        )
    return models


def blank_finding(lab: Lab, name: str, check: Described, function: str | None) -> Finding:
    """A finding placed at the definition of the declared function that it is about."""
    finding = Finding(fingerprint(name, check.name), check.analysis, check.name, Status.SKIPPED, model=name)
    module, _, attribute = (function or "").partition(":")
    definition = re.compile(rf"\s*def {re.escape(attribute.rpartition('.')[2])}\b".encode())
    for root in lab.import_roots:
        for ending in (".py", "/__init__.py"):
            path = (root / (module.replace(".", "/").lstrip("/") + ending)).as_posix()
            if (lab.snapshot / path).is_file():
                lines = (lab.snapshot / path).read_bytes().splitlines()
                line = next((number for number, text in enumerate(lines, 1) if definition.match(text)), 1)
                changed = lab.project.changed_lines(path)
                shown_at = line if changed is None or line in changed else None
                return replace(finding, path=path, line=line, end_line=line, comment_line=shown_at)
    return finding


def ask(lab: Lab, stage: str, mode: str, model: ModelSettings, count: int) -> ModelAnswer:
    if model.task != "classification":
        raise Unanswered(Status.SKIPPED, "This check is for classification models only.")
    lab.progress = Progress(stage)
    runner = lab.start_runner(mode)
    try:
        runner.send(ModelPlan(model.load, model.data, model.train, model.train_data, lab.request.seed, count))
        while not lab.out_of_time():
            answer = runner.receive(ModelAnswer, lab.project.settings.test_timeout)
            if answer.skipped:
                raise Unanswered(Status.SKIPPED, f"Not checked: {answer.skipped}.")
            if answer.error:
                raise Unanswered(
                    Status.ERROR, f"{runner.relative(answer.error)}. Check the model's declaration."
                )
            if answer != ModelAnswer():
                return answer
            lab.progress = Progress(stage, lab.progress.done + 1)
        raise Unanswered(Status.SKIPPED, "The time budget ran out.")
    except RunnerLost as error:
        last_words = runner.output().rpartition("\n")[2]
        raise Unanswered(
            Status.ERROR, f"The model's process was lost: {error}. {last_words}".strip()
        ) from error
    finally:
        runner.close(patiently=False)
