"""Runs the project's tests for the engine, pausing at the place that the plan's road calls for."""

from __future__ import annotations

import os
import sys

from mutweb_contract.messages import SuitePlan, encode
from mutweb_runner.channel import Channel
from mutweb_runner.server import Server


def main(engine: Channel) -> None:
    plan = SuitePlan(**engine.receive())
    server = Server(engine, plan)
    if plan.road != "fresh":
        from mutweb_runner.session import run_pytest

        run_pytest(plan, server.serve)
        return
    forked = server.serve()
    if forked is None:
        return
    with open(os.path.join(plan.scratch, "trial.json"), "wb") as file:
        file.write(encode([plan, forked.trial]))
    os.set_inheritable(forked.journal, True)
    os.environ["MUTWEB_SCRATCH"] = plan.scratch
    os.execv(sys.executable, [sys.executable, "-m", "mutweb_runner", "fresh", str(forked.journal)])
