"""Screens the inputs that were posted to the API, with a declared model."""

from __future__ import annotations

from collections.abc import Callable

from mutweb_contract.model_messages import ModelAnswer, ModelPlan, Screening
from mutweb_runner import declared
from mutweb_runner.channel import Channel


def main(engine: Channel) -> None:
    declared.answer(engine, _screen)


def _screen(plan: ModelPlan, still_working: Callable[[], None]) -> ModelAnswer:
    declared.require_torch()
    from mutweb_runner.models import loading
    from mutweb_runner.models.data import Data, Inputs
    from mutweb_runner.screening import Screen

    subject, data = loading.load(plan, still_working)
    # Before the calibration, which can take minutes.
    with subject.evaluating():
        inputs = Inputs.of(plan.inputs).typed_as(data.blocks[0])
        subject.answers(Data([inputs], []), "the request")
    digest = subject.digest()
    earlier = plan.calibration if plan.calibration and plan.calibration.get("digest") == digest else None
    try:
        screen = Screen(
            subject.model,
            data,
            plan.count,
            seed=plan.seed,
            classes=plan.classes,
            calibration=earlier,
            on_progress=still_working,
        )
        results = screen.check(inputs)
    except ValueError as error:
        raise declared.ProjectFailed(str(error)) from error
    found = screen.calibration
    return ModelAnswer(
        screening=Screening(
            results, screen.threshold, found["operator"], found["rate"], found["draws"], digest
        )
    )
