"""Chooses the gaps that the reviewer is shown, and says of each other one why not."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from mutweb_contract.findings import GAPS, Finding, Status
from mutweb_engine.described import Rule
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.steering import Steering, weight_of
from mutweb_engine.survivors import PATTERNS
from mutweb_engine.survivors.searched import (
    BORDERLINE,
    DOCUMENTED,
    EXPOSED,
    INPUTS_DIFFERING,
    SEARCH_DOUBTS,
    TUNABLE,
    UNPROVEN,
    VALUE_OPERATORS,
    has_resisted,
    is_settled,
    signs_for,
)

#: Under this weight, votes have said that such a comment is worse than none.
LOWEST_WEIGHT = 0.4

_EXPOSED, _RESISTED, _DOCUMENTED = 2.0, 0.3, 1.5
#: Silence would say that a change has no gaps, so these doubtful survivors bring its comments up to this.
FEWEST_COMMENTS = 1
_FILL_INS = (BORDERLINE.name, TUNABLE.name, UNPROVEN.name)
#: Without proof, a changed decision or call is far more often a real gap than any other change.
_TELLING = {"relational", "logical", "identity", "membership", "unary", "call-swap", "keyword-argument"}
_SIGNS_WITHOUT_PROOF = 2

_PRIORS = {operator.name: operator.prior for operator in CODE_OPERATORS}
DOUBTS = {
    doubt.name: doubt
    for doubt in [*(one for one in PATTERNS if one.status is Status.SURVIVED), *SEARCH_DOUBTS]
}
_ADVICE = {pattern.name for pattern in PATTERNS if pattern.is_advice}
_ADVICE_APPEAL = 0.5
# Each comment makes the next in the same file, or from the same operator or analysis, less wanted.
_SAME_FILE, _SAME_OPERATOR, _SAME_CHANGE, _SAME_ANALYSIS = 0.9, 0.85, 0.5, 0.7

_ONE_A_MODEL = ("model", "training", "relations", "differential", "closed-loop")
#: A broken relation shows in these too, and says more about the cause.
_SYMPTOMS = ("base-against-head", "slices")

_KEPT = "Another mutant here got the comment after an earlier push."
_OTHERS_JUDGED = "The search could not expose it, and could judge most other survivors of this change."
_SAME_LINE = "A more promising mutant on this line stands for it."
_SAME_EXPRESSION = "A more promising mutant of this expression stands for it."


def promise(operator: str, weights: Mapping[str, float], context: str | None = None) -> float:
    return _PRIORS.get(operator, 1.0) * weight_of(weights, operator, context)


def select_comments(
    findings: Sequence[Finding],
    weights: Mapping[str, float],
    limit: int | None,
    steering: Steering | None = None,
) -> None:
    """Sets `commented`: on at most one gap a line, expression or model check, and on `limit` in all."""
    steering = steering or Steering()
    earlier = [finding for finding in findings if finding.id in steering.shown_before]
    # A comment keeps its line and its share of the limit once it is fixed, lest fixing bring a new one.
    taken = {place: _KEPT for finding in earlier for place in _places(finding)}
    candidates = []
    for finding in sorted(findings, key=lambda each: (_tier(each), -_appeal(each, weights), each.id)):
        finding.commented, finding.passed_over = False, None
        if finding.status not in GAPS and not _is_advice(finding):
            continue
        finding.passed_over = _unwanted(finding, steering)
        if finding.id in steering.shown_before:
            finding.commented = not finding.passed_over
            continue
        places = _places(finding)
        crowded = next((taken[place] for place in places if place in taken), None)
        finding.passed_over = finding.passed_over or _unpromising(finding, weights) or crowded
        if not finding.passed_over:
            taken |= places
            candidates.append(finding)
    others = [each for each in candidates if each.rule not in _FILL_INS]
    for name in _FILL_INS:
        fill_ins = [each for each in candidates if each.rule == name]
        gaps = sum(each.analysis == "code" and not _is_advice(each) for each in [*earlier, *others])
        may_fill = name != UNPROVEN.name or _is_mostly_unproven(findings)
        others += _varied(fill_ins, weights, FEWEST_COMMENTS - gaps) if may_fill else []
        for finding in fill_ins:
            finding.passed_over = _doubted(DOUBTS[name]) if may_fill else _OTHERS_JUDGED
    for finding in others:
        finding.passed_over = f"The limit of {limit} comments was reached by more promising ones."
    for finding in others if limit is None else _varied(others, weights, limit - len(earlier)):
        finding.commented, finding.passed_over = True, None


def _tier(finding: Finding) -> int:
    return _FILL_INS.index(finding.rule) if finding.rule in _FILL_INS else -1


def _doubted(doubt: Rule) -> str:
    return f"It is doubtful, by the pattern {doubt}"


def _places(finding: Finding) -> dict[Hashable, str]:
    """Where it would leave no room for another comment, and what to tell that one."""
    is_on_its_line = finding.mutated is not None and finding.comment_line is not None
    if finding.model and not is_on_its_line:
        # Whichever mutant shows it, the remedy is better test data. And one fault breaks many relations.
        check = finding.analysis if finding.analysis in _ONE_A_MODEL else finding.operator
        check = "relations" if finding.operator in _SYMPTOMS else check
        return {(finding.model, check): "A more promising finding of this check stands for it."}
    places: dict[Hashable, str] = {(finding.path, finding.comment_line): _SAME_LINE}
    if finding.gap:
        places[finding.gap] = _SAME_EXPRESSION
    return places


def _is_advice(finding: Finding) -> bool:
    return finding.status is Status.EQUIVALENT and finding.rule in _ADVICE


def _appeal(finding: Finding, weights: Mapping[str, float]) -> float:
    appeal = promise(finding.operator, weights, finding.context) * finding.measures.get("appeal", 1.0)
    has_a_test = finding.measures.get(EXPOSED) and not finding.unsuggested
    appeal *= _EXPOSED if has_a_test else _RESISTED if has_resisted(finding.measures) else 1
    appeal *= _DOCUMENTED if finding.measures.get(DOCUMENTED) else 1
    return appeal * _ADVICE_APPEAL if _is_advice(finding) else appeal


def _unwanted(finding: Finding, steering: Steering) -> str | None:
    if finding.id in steering.rejected or finding.gap in steering.rejected:
        return "A comment on this code was voted Not useful."
    if finding.measures.get("violated_on_base"):
        return "It is violated on the base too, so this change did not break it."
    if finding.measures.get("no_worse"):
        return "This change was not shown to make it worse."
    if finding.measures.get("necessary") == 0 and not finding.measures.get("broken_by_change"):
        return "Sound models can violate this too. If it must hold, list it in the model's declaration."
    mute = next((mute for mute in steering.mutes if mute.matches(finding)), None)
    return f"The project hides comments on {mute}." if mute else None


def _unpromising(finding: Finding, weights: Mapping[str, float]) -> str | None:
    if (doubt := DOUBTS.get(finding.rule or "")) and not _may_fill_in(finding):
        return _doubted(doubt)
    if weight_of(weights, finding.operator, finding.context) < LOWEST_WEIGHT:
        return f"Most comments on {finding.operator} mutants were voted Not useful."
    return None


def _is_mostly_unproven(findings: Sequence[Finding]) -> bool:
    """Where the search could judge most survivors, its silence about a change means something."""
    unproven = sum(each.rule == UNPROVEN.name for each in findings)
    return unproven >= sum(is_settled(each.measures) for each in findings)


def _may_fill_in(finding: Finding) -> bool:
    measures = finding.measures
    if finding.rule in (BORDERLINE.name, TUNABLE.name):
        return EXPOSED in measures
    if finding.rule != UNPROVEN.name or finding.operator in VALUE_OPERATORS:
        return False
    signs = signs_for(measures) + (finding.operator in _TELLING) + (measures.get(INPUTS_DIFFERING, 0) > 0)
    return measures.get("appeal", 1.0) >= 1 and signs >= _SIGNS_WITHOUT_PROOF


def _varied(candidates: Sequence[Finding], weights: Mapping[str, float], room: int) -> list[Finding]:
    left, chosen = list(candidates), list[Finding]()
    seen: Counter[Hashable] = Counter()

    def likenesses(gap: Finding) -> dict[Hashable, float]:
        change = "".join((gap.mutated or gap.id).split())
        return {
            ("file", gap.path): _SAME_FILE,
            gap.operator: _SAME_OPERATOR,
            ("code", change): _SAME_CHANGE,
            ("analysis", gap.analysis): _SAME_ANALYSIS,
        }

    def appeal(gap: Finding) -> float:
        return _appeal(gap, weights) * math.prod(fall ** seen[like] for like, fall in likenesses(gap).items())

    while left and len(chosen) < room:
        chosen.append(left.pop(max(range(len(left)), key=lambda index: appeal(left[index]))))
        seen.update(likenesses(chosen[-1]).keys())
    return chosen
