"""Writes a code mutant and its verdict as a finding."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from mutweb_contract import evidence, sampling
from mutweb_contract.findings import DETECTED, Finding, Status
from mutweb_engine.code.coverage_features import CoverageFeatures
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.trials import Verdict
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant
from mutweb_engine.survivors.appeal import INERT_EXPRESSION

_TESTS_SHOWN = 10


class Findings:
    def __init__(self, lab: Lab, profile: Profile, changed: Mapping[str, set[int] | None]) -> None:
        self._profile = profile
        self._changed = changed
        self._coverage_features = CoverageFeatures(lab, profile)

    def of(self, mutant: Mutant, verdict: Verdict) -> Finding:
        original, mutated = mutant.source.whole_lines(mutant.edit)
        changed = self._changed[mutant.path]
        finding = Finding(
            id=mutant.id,
            analysis="code",
            operator=mutant.operator,
            status=verdict.status,
            reason=verdict.reason,
            path=mutant.path,
            line=mutant.lines[0],
            end_line=mutant.lines[-1],
            comment_line=next(line for line in mutant.lines if changed is None or line in changed),
            original=original,
            mutated=mutated,
            covered_by=list(verdict.covered_by),
            killed_by=list(verdict.all_killers or filter(None, [verdict.killer])),
            evidence=[evidence.diff(original, mutated, mutant.lines[0])],
            gap=mutant.gap,
            context=mutant.context,
            callee=mutant.callee,
            rule=mutant.rule,
        )
        if verdict.reused:
            finding.measures[sampling.REUSED] = 1
        if verdict.covered_by:
            finding.features = mutant.features | self._coverage_features.of(mutant, verdict.covered_by)
        if verdict.status is Status.SURVIVED:
            shown = verdict.covered_by[:_TESTS_SHOWN]
            finding.evidence.append(evidence.tests("Tests that ran it", shown, len(verdict.covered_by)))
            label_survivor(finding, mutant)
        return finding


def label_survivor(finding: Finding, mutant: Mutant) -> None:
    finding.measures["appeal"] = mutant.appeal
    if pattern := mutant.pattern:
        finding.status, finding.rule = pattern.status, pattern.name
        if pattern.status is not Status.SURVIVED:
            finding.reason = pattern.explanation if pattern.is_advice else str(pattern)


def rank_down_inert_expressions(findings: Collection[Finding], caught: Iterable[str | None] = ()) -> None:
    """`caught` are the gaps of further detected mutants."""
    checked = {*caught, *(finding.gap for finding in findings if finding.status in DETECTED)}
    survivors = [one for one in findings if one.status is Status.SURVIVED and one.gap not in checked]
    counts = Counter(survivor.gap for survivor in survivors)
    for survivor in survivors:
        if counts[survivor.gap] > 1:
            survivor.measures["appeal"] *= INERT_EXPRESSION
