"""Stryker's mutation-testing-report JSON, version 2. It has a place for code mutants only."""

import json
from collections import defaultdict
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from mutweb.exports.document import Document
from mutweb.exports.edits import Replacement, replacement_of
from mutweb_contract.findings import Finding, Status

#: Stryker leaves all but the first four out of its score, so that equals test strength.
_STATUSES = {
    Status.KILLED: "Killed",
    Status.TIMEOUT: "Timeout",
    Status.SURVIVED: "Survived",
    Status.NO_COVERAGE: "NoCoverage",
    Status.SKIPPED: "Pending",
    Status.ERROR: "RuntimeError",
}


def write(document: Document) -> str:
    test_ids: dict[str, str] = {}
    files = {}
    for path, findings in document.by_path.items():
        changes = ((each, replacement_of(each)) for each in findings if each.analysis == "code")
        if mutants := [_mutant(finding, change, test_ids) for finding, change in changes if change]:
            files[path] = {
                "language": "python",
                "source": "\n".join(document.lines(path)),
                "mutants": mutants,
            }
    tests = defaultdict(list)
    for node_id, number in test_ids.items():
        file, _, name = node_id.partition("::")
        tests[file].append({"id": number, "name": name or file})
    report = {
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "mutweb", "version": version("mutweb")},
        "files": files,
        "testFiles": {file: {"tests": listed} for file, listed in tests.items()},
    }
    return json.dumps(report) + "\n"


def _mutant(finding: Finding, change: Replacement, test_ids: dict[str, str]) -> dict[str, Any]:
    def numbered(node_ids: list[str]) -> list[str]:
        return [test_ids.setdefault(node_id, str(len(test_ids))) for node_id in node_ids]

    words = {"statusReason": finding.reason, "description": finding.difference}
    return {
        "id": finding.id,
        "mutatorName": finding.operator,
        "status": _STATUSES.get(finding.status, "Ignored"),
        "location": {"start": asdict(change.start), "end": asdict(change.end)},
        "replacement": change.after,
        "coveredBy": numbered(finding.covered_by),
        "killedBy": numbered(finding.killed_by),
        **{name: text for name, text in words.items() if text},
    }
