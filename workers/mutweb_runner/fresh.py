"""One trial in a new interpreter: the slow road that takes no shortcut."""

from __future__ import annotations

import json
import os

from mutweb_contract.messages import SuitePlan, Trial
from mutweb_runner.channel import Channel
from mutweb_runner.server import Forked
from mutweb_runner.session import run_pytest


def main(journal: Channel) -> None:
    with open(os.path.join(os.environ["MUTWEB_SCRATCH"], "trial.json"), "rb") as file:
        plan, trial = json.load(file)
    run_pytest(SuitePlan(**plan), lambda: Forked(Trial(**trial), journal.descriptor))
