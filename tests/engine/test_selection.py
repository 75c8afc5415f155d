from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb_contract.findings import Finding, Status
from mutweb_contract.report import scores
from mutweb_engine.selection import select_comments


def findings_of(rows):
    return [
        Finding(str(index), "code", operator, status, path="a.py", comment_line=line)
        for index, (operator, status, line) in enumerate(rows)
    ]


ROWS = st.lists(
    st.tuples(st.sampled_from(["constant", "relational"]), st.sampled_from(Status), st.integers(1, 9))
)


@settings(derandomize=True)
@given(ROWS, st.none() | st.integers(0, 7))
def test_only_gaps_are_commented_once_a_line_and_up_to_the_limit(rows, limit):
    findings = findings_of(rows)
    select_comments(findings, {}, limit)
    gaps = {finding.comment_line for finding in findings if finding.status in ("survived", "violated")}
    shown = [finding for finding in findings if finding.commented]
    assert all(finding.status in ("survived", "violated") for finding in shown)
    assert len({finding.comment_line for finding in shown}) == len(shown)
    assert len(shown) == (len(gaps) if limit is None else min(limit, len(gaps)))


def test_weights_decide_which_mutant_a_line_shows():
    for weights, wanted in [({}, "relational"), ({"relational": 0.5}, "constant")]:
        findings = findings_of([("constant", Status.SURVIVED, 1), ("relational", Status.SURVIVED, 1)])
        select_comments(findings, weights, 7)
        assert [finding.operator for finding in findings if finding.commented] == [wanted]


def test_test_strength_counts_uncovered_mutants_and_not_those_set_aside():
    assert scores(findings_of([("constant", status, 1) for status in Status]))["test_strength"] == 50
    assert scores(findings_of([("constant", Status.SUPPRESSED, 1)])) == dict.fromkeys(
        ["test_strength", "model_test_strength"]
    )
