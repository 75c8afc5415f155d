"""A pytest plugin that saves each test's seconds. pytest's own reports round most small tests to nothing."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

_seconds: dict[str, float] = defaultdict(float)


def pytest_runtest_logreport(report: Any) -> None:
    _seconds[report.nodeid] += report.duration


def pytest_sessionfinish() -> None:
    Path("../durations.json").write_text(json.dumps(_seconds))
