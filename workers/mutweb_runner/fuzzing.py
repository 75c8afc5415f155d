"""Mutates a declared model, and counts the answers that go wrong."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from mutweb_contract.model_messages import ModelAnswer, ModelPlan
from mutweb_runner import declared
from mutweb_runner.channel import Channel


def main(engine: Channel) -> None:
    declared.answer(engine, _measure)


def _measure(plan: ModelPlan, still_working: Callable[[], None]) -> ModelAnswer:
    started = time.monotonic()
    declared.require_torch()
    from mutweb_runner.models import loading, measuring

    subject, data = loading.load(plan, still_working)
    if plan.seconds is not None:
        plan = replace(plan, seconds=plan.seconds - (time.monotonic() - started))
    return ModelAnswer(fuzzing=measuring.measure(subject, data, plan, still_working))
