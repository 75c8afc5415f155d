"""Trains a declared model again and again. Each training gets a fork, which imports the project anew."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from functools import partial
from importlib import import_module

from mutweb_contract.model_messages import ModelAnswer, ModelPlan, Retraining
from mutweb_runner import declared
from mutweb_runner.channel import Channel
from mutweb_runner.retraining.trainings import train


def main(engine: Channel) -> None:
    plan = ModelPlan(**engine.receive())
    while message := engine.receive():
        request = Retraining(**message)
        for name in request.preload:
            with contextlib.suppress(Exception):
                import_module(name)
        if not (child := os.fork()):
            try:
                engine.send(declared.attempt(partial(train, plan, request)))
                sys.stdout.flush()
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == -signal.SIGALRM:
            engine.send(ModelAnswer(error=f"one training took more than {request.seconds:.0f} s"))
        elif status:
            engine.send(ModelAnswer(error=f"the training process ended with status {status}"))
