"""Chooses the gaps that the reviewer is shown."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mutweb_contract.findings import GAPS, Finding
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.steering import Steering

_PRIORS = {operator.name: operator.prior for operator in CODE_OPERATORS}
# Each comment makes the next in the same file, or from the same operator, a little less wanted.
_SAME_FILE, _SAME_OPERATOR = 0.9, 0.85


def promise(operator: str, weights: Mapping[str, float]) -> float:
    return _PRIORS.get(operator, 1.0) * weights.get(operator, 1.0)


def select_comments(
    findings: Sequence[Finding],
    weights: Mapping[str, float],
    limit: int | None,
    steering: Steering | None = None,
) -> None:
    """Sets `commented`: on at most one gap a line or model, and on at most `limit` in all."""
    best: dict[tuple[str | None, str | int | None], Finding] = {}
    gaps = [finding for finding in findings if finding.status in GAPS]
    for gap in sorted(gaps, key=lambda gap: (-promise(gap.operator, weights), gap.id)):
        place = (gap.model, gap.operator) if gap.model else (gap.path, gap.comment_line)
        best.setdefault(place, gap)
    candidates = list(best.values())
    if limit is None:
        for candidate in candidates:
            candidate.commented = True
        return
    files: Counter[str | None] = Counter()
    operators: Counter[str] = Counter()

    def appeal(gap: Finding) -> float:
        variety = _SAME_FILE ** files[gap.path] * _SAME_OPERATOR ** operators[gap.operator]
        return promise(gap.operator, weights) * variety

    for _ in range(min(limit, len(candidates))):
        chosen = candidates.pop(max(range(len(candidates)), key=lambda index: appeal(candidates[index])))
        chosen.commented = True
        files[chosen.path] += 1
        operators[chosen.operator] += 1
