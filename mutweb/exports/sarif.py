"""SARIF 2.1.0, within what GitHub code scanning takes. It holds only what there is to act on."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from mutweb.exports.document import Document
from mutweb.exports.edits import replacement_of
from mutweb.render import markdown
from mutweb_contract.findings import GAPS, Finding, Status
from mutweb_engine.catalog import OPERATORS
from mutweb_engine.described import Described

#: GitHub refuses a run with more.
MOST_RESULTS = 25_000

_NO_COVERAGE = Described("no-coverage", "code", "No test runs this line.", "Add a test that reaches it.")
#: GitHub drops a result with no location, and models are declared here.
_NOWHERE = "pyproject.toml"


def write(document: Document) -> str:
    wanted = _wanted(document.findings)
    rules = {rule.name: rule for rule in map(_rule_of, wanted[:MOST_RESULTS])}
    numbers = {name: number for number, name in enumerate(rules)}
    notes = [markdown.prose(f"{note.subject}: {note.message}") for note in document.notes]
    if len(wanted) > MOST_RESULTS:
        notes.append(f"Only the first {MOST_RESULTS:,} of {len(wanted):,} results are listed.")
    notifications = [{"level": "note", "message": {"text": _literal(note)}} for note in notes]
    run = {
        "tool": {
            "driver": {
                "name": "mutweb",
                "semanticVersion": version("mutweb"),
                "rules": [_descriptor(rule) for rule in rules.values()],
            }
        },
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "utf16CodeUnits",
        "results": [_result(finding, numbers) for finding in wanted[:MOST_RESULTS]],
        "properties": {"scores": dict(document.scores)},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log) + "\n"


def _wanted(findings: Sequence[Finding]) -> list[Finding]:
    """Comments, then the other gaps, then one finding for each line that no test runs."""
    gaps = [each for each in findings if each.commented or each.status in GAPS]
    uncovered = (each for each in findings if each.status is Status.NO_COVERAGE and not each.commented)
    lines = {(each.path, each.line): each for each in uncovered}
    return [*sorted(gaps, key=lambda each: not each.commented), *lines.values()]


def _rule_of(finding: Finding) -> Described:
    if finding.status is Status.NO_COVERAGE:
        return _NO_COVERAGE
    # A stored finding may name an operator that this release no longer has.
    unknown = Described(finding.operator, finding.analysis, "A fault that the tests miss.", "Add a test.")
    return OPERATORS.get(finding.operator, unknown)


def _descriptor(rule: Described) -> dict[str, Any]:
    title = "Line that no test runs" if rule is _NO_COVERAGE else f"Gap in the tests: {rule.name}"
    explanation, advice = _literal(rule.explanation), _literal(rule.advice)
    return {
        "id": rule.name,
        "shortDescription": {"text": _literal(title)},
        "fullDescription": {"text": explanation},
        "help": {"text": f"{explanation} {advice}", "markdown": f"{explanation}\n\n{advice}"},
        "defaultConfiguration": {"level": "note" if rule is _NO_COVERAGE else "warning"},
        "properties": {"tags": ["maintainability", "mutation-testing"]},
    }


def _result(finding: Finding, rule_numbers: dict[str, int]) -> dict[str, Any]:
    rule, sentence = _rule_of(finding), _sentence(finding)
    details = [markdown.evidence(block) for block in finding.evidence if rule is not _NO_COVERAGE]
    if finding.suggested_test:
        details.append(markdown.fenced(finding.suggested_test.splitlines(), "python"))
    path = quote(finding.path or _NOWHERE, errors="surrogateescape")
    place = {"artifactLocation": {"uri": path, "uriBaseId": "%SRCROOT%"}, "region": _region(finding)}
    return {
        "ruleId": rule.name,
        "ruleIndex": rule_numbers[rule.name],
        "level": "warning" if finding.commented else "note",
        "message": {
            "text": _literal(sentence),
            "markdown": _literal("\n\n".join(filter(None, [sentence, *details]))),
        },
        "locations": [{"physicalLocation": place}],
        # The only one that GitHub reads. An id holds no line number, so an alert outlives a rebase.
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:1"},
        "properties": {"id": finding.id, "analysis": finding.analysis, "status": finding.status.value},
    }


def _region(finding: Finding) -> dict[str, int]:
    if change := replacement_of(finding):
        start, end = change.start, change.end
        if finding.status is Status.NO_COVERAGE:
            return {"startLine": start.line, "endLine": start.line}
        return {
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        }
    return {"startLine": finding.line or 1, "endLine": finding.end_line or finding.line or 1}


def _sentence(finding: Finding) -> str:
    """GitHub reads even a plain message as Markdown."""
    if finding.status is Status.NO_COVERAGE:
        return _NO_COVERAGE.explanation
    parts = [markdown.prose(text) for text in (finding.reason, finding.difference) if text]
    if change := replacement_of(finding):
        before, after = markdown.code(change.before), markdown.code(change.after)
        opening = f"No test fails when {before} becomes {after}."
        parts = [opening, *parts, f"To see it: `mutweb show {finding.id}`."]
    elif finding.model:
        parts.insert(0, f"Model {markdown.code(finding.model)}:")
    return " ".join(filter(None, parts)) or _rule_of(finding).explanation


def _literal(message: str) -> str:
    """In a SARIF message `{0}` is a placeholder and `[a](b)` a link, even inside code."""
    return message.replace("{", "{{").replace("}", "}}").replace("](", "] (")
