"""Notices the tests that are skipped for want of a GPU. Only the wording of their reason shows that."""

from __future__ import annotations

import re
from typing import Any

_NAMES_A_GPU = re.compile(r"(?<![a-z])(cuda|cudnn|cupy|gpus?|nccl|nvidia|rocm)(?![a-z])", re.IGNORECASE)


class GpuSkips:
    def __init__(self) -> None:
        self.tests: list[str] = []

    def note(self, test: str, reason: str) -> None:
        if _NAMES_A_GPU.search(reason):
            self.tests.append(test)

    def note_report(self, report: Any) -> None:
        # An expected failure counts as skipped too, but has a traceback there.
        if report.skipped and isinstance(report.longrepr, tuple):
            self.note(report.nodeid, str(report.longrepr[2]))
