import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb_contract.findings import Finding, Status
from mutweb_contract.report import scores
from mutweb_engine.selection import select_comments
from mutweb_engine.steering import Mute, Steering
from mutweb_engine.survivors.searched import (
    BORDERLINE,
    CONTRIVED,
    RARE,
    RESISTED,
    TUNABLE,
    UNPROVEN,
    doubt_after,
    doubt_without_proof,
)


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


def survivors(*rows):
    return [
        Finding(name, "code", operator, Status.SURVIVED, path="a.py", comment_line=line, **more)
        for name, operator, line, more in rows
    ]


def shown(findings, weights=(), limit=7, **steering):
    select_comments(findings, dict(weights), limit, Steering(**steering))
    assert all(each.commented != bool(each.passed_over) for each in findings if each.status == "survived")
    return "".join(finding.id for finding in findings if finding.commented)


def test_an_expression_over_several_lines_makes_one_comment(sample):
    code = "def fee(a, b):\n    total = (\n        a * 2\n        + b * 3\n    )\n    return total\n"
    project = sample().write("lib.py", code)
    project.write("test_lib.py", "import lib\ndef test(): assert lib.fee(1, 1)\n").run()
    lines = {finding.line for finding in project.report.findings if finding.status == "survived"}
    assert (lines, sum(finding.commented for finding in project.report.findings)) == ({3, 4}, 1)


def test_a_line_keeps_its_mutant_after_a_push_whatever_the_weights():
    findings = survivors(("a", "constant", 1, {}), ("b", "relational", 1, {}))
    assert shown(findings, {"constant": 0.1}, shown_before={"a"}) == "a"


def test_fixing_a_comment_brings_no_new_one():
    findings = survivors(("a", "constant", 1, {}), ("b", "relational", 1, {}), ("c", "slice", 2, {}))
    findings[0].status = Status.KILLED
    assert shown(findings, limit=1, shown_before={"a"}) == ""
    assert shown(findings, limit=2, shown_before={"a"}) == "c"


def test_a_rejection_holds_for_the_whole_expression():
    findings = survivors(
        ("a", "constant", 1, {"gap": "g"}), ("b", "slice", 2, {"gap": "g"}), ("c", "slice", 3, {})
    )
    assert shown(findings, rejected={"g"}, shown_before={"a"}) == "c"


def test_mutes_doubts_and_low_weights_hide_comments_and_leave_the_line_to_another():
    best = {"context": "argument", "callee": "audit.record"}
    findings = survivors(("a", "relational", 1, best), ("b", "string", 1, {}))
    assert shown(findings) == shown(findings, mutes=[Mute("relational", "condition")]) == "a"
    assert shown(findings, mutes=[Mute(callee="audit.record")]) == "b"
    assert shown(findings, {"relational/argument": 0.39, "string": 0.5}) == "b"
    findings[0].rule = "tolerance"
    assert shown(findings) == "b"


@pytest.mark.parametrize(
    ("measures", "turned_off", "doubt"),
    [
        ({}, [], None),
        ({"inputs_reaching": 199}, [], None),
        ({"inputs_reaching": 200}, [], RESISTED),
        ({"inputs_reaching": 200}, ["resisted"], None),
        ({"inputs_reaching": 99, "exposed": 1}, [], None),
        ({"inputs_reaching": 100, "exposed": 1}, [], RARE),
        ({"inputs_reaching": 100, "exposed": 1, "inputs_differing": 4}, [], RARE),
        ({"inputs_reaching": 100, "exposed": 1, "inputs_differing": 5}, [], None),
        ({"inputs_reaching": 100, "exposed": 1}, ["rare"], None),
        ({"inputs_reaching": 100, "exposed": 1}, ["resisted"], None),
        ({"inputs_reaching": 100, "exposed": 1, "exposed_as_tests_do": 1, "input_edits": 0}, [], None),
        ({"inputs_reaching": 100, "exposed": 1, "exposed_as_tests_do": 1, "input_edits": 1}, [], RARE),
        ({"exposed": 1, "tunes_a_value": 1}, [], TUNABLE),
        ({"exposed": 1, "tunes_a_value": 1}, ["tunable"], None),
        ({"exposed": 1, "tunes_a_value": 1}, ["resisted"], None),
        ({"inputs_reaching": 100, "exposed": 1, "tunes_a_value": 1}, [], RARE),
        ({"inputs_reaching": 900, "exposed": 0}, ["resisted"], CONTRIVED),
        ({"inputs_reaching": 900, "exposed": 0}, ["contrived"], None),
    ],
)
def test_a_search_casts_doubt_only_when_it_was_long_or_its_find_contrived(measures, turned_off, doubt):
    assert doubt_after(measures, [*turned_off, "borderline"]) is doubt


@pytest.mark.parametrize("doubt", [RESISTED, CONTRIVED, RARE])
def test_a_survivor_that_the_search_doubts_leaves_its_line_to_another_and_says_why(doubt):
    doubted, other = findings_of([("relational", Status.SURVIVED, 1), ("constant", Status.SURVIVED, 1)])
    doubted.rule = doubt.name
    select_comments([doubted, other], {}, 7)
    assert (doubted.commented, other.commented) == (False, True)
    assert doubt.explanation in doubted.passed_over


@pytest.mark.parametrize(
    ("measures", "turned_off", "doubt"),
    [
        ({}, [], UNPROVEN),
        ({"inputs_reaching": 199}, [], UNPROVEN),
        ({"inputs_reaching": 199}, ["unproven"], None),
        ({"inputs_reaching": 200}, ["resisted"], None),
        ({"exposed": 0}, ["contrived"], None),
        ({"exposed": 1}, [], None),
    ],
)
def test_a_survivor_is_unproven_when_the_search_could_not_tell(measures, turned_off, doubt):
    assert doubt_without_proof(measures, turned_off) is doubt


@pytest.mark.parametrize("doubt", [BORDERLINE, TUNABLE, UNPROVEN])
@pytest.mark.parametrize(("proven", "filled"), [(0, 1), (1, 0), (2, 0)])
def test_a_doubtful_survivor_fills_in_only_where_nothing_else_is_shown(proven, filled, doubt):
    findings = findings_of([("logical", Status.SURVIVED, line) for line in range(proven + 4)])
    for finding in findings[proven:]:
        finding.rule = doubt.name
        finding.measures = {"documented": 1} if doubt is UNPROVEN else {"exposed": 1}
    select_comments(findings, {}, 7)
    assert all(finding.commented for finding in findings[:proven])
    assert sum(finding.commented for finding in findings[proven:]) == filled
    assert all(each.commented or doubt.explanation in each.passed_over for each in findings)


@pytest.mark.parametrize("doubt", [BORDERLINE, TUNABLE])
def test_a_survivor_that_was_spared_its_search_does_not_fill_in(doubt):
    [finding] = findings = findings_of([("constant", Status.SURVIVED, 1)])
    finding.rule = doubt.name
    select_comments(findings, {}, 7)
    assert (finding.commented, doubt.explanation in finding.passed_over) == (False, True)


@pytest.mark.parametrize("withdrawn", [0, 1])
def test_an_exposure_whose_test_was_withdrawn_yields_to_one_with_a_test(withdrawn):
    findings = findings_of([("logical", Status.SURVIVED, line) for line in (1, 2)])
    for finding in findings:
        finding.rule, finding.measures = BORDERLINE.name, {"exposed": 1}
    findings[withdrawn].unsuggested = "Its test does not get along with the other tests."
    select_comments(findings, {}, 7)
    assert [each for each in findings if not each.commented] == [findings[withdrawn]]


def test_advice_does_not_take_the_place_of_a_changes_only_gap():
    advice, gap = findings = findings_of(
        [("constant", Status.EQUIVALENT, 1), ("logical", Status.SURVIVED, 2)]
    )
    advice.rule, gap.rule, gap.measures = "dead-store", BORDERLINE.name, {"exposed": 1}
    select_comments(findings, {}, 7)
    assert (advice.commented, gap.commented) == (True, True)


@pytest.mark.parametrize("documented", [0, 1])
def test_a_survivor_in_documented_code_comes_first(documented):
    findings = findings_of([("logical", Status.SURVIVED, line) for line in (1, 2)])
    findings[documented].measures = {"documented": 1}
    select_comments(findings, {}, 1)
    assert [each for each in findings if each.commented] == [findings[documented]]


@pytest.mark.parametrize("line", [1, 2])
@pytest.mark.parametrize(("lesser", "greater"), [(BORDERLINE, TUNABLE), (TUNABLE, UNPROVEN)])
def test_the_lesser_doubt_fills_in_whatever_its_appeal(lesser, greater, line):
    second, first = findings = findings_of(
        [("logical", Status.SURVIVED, 1), ("string", Status.SURVIVED, line)]
    )
    second.rule, second.measures = (
        greater.name,
        {"appeal": 3, **({"exposed": 1} if greater is TUNABLE else {})},
    )
    first.rule, first.measures = lesser.name, {"appeal": 0.5, "exposed": 1}
    select_comments(findings, {}, 7)
    assert (first.commented, second.commented) == (True, False)


@pytest.mark.parametrize(("resisting", "is_shown"), [(1, True), (2, False)])
def test_unproven_survivors_fill_in_only_where_the_search_settled_no_more_others(resisting, is_shown):
    unproven, *others = findings = findings_of(
        [("logical", Status.SURVIVED, line) for line in range(1 + resisting)]
    )
    unproven.rule, unproven.measures = UNPROVEN.name, {"documented": 1}
    for finding in others:
        finding.rule, finding.measures = RESISTED.name, {"inputs_reaching": 200}
    select_comments(findings, {}, 7)
    assert (unproven.commented, "could judge most" in (unproven.passed_over or "")) == (
        is_shown,
        not is_shown,
    )


def test_an_unproven_survivor_needs_some_appeal_and_yields_its_line():
    rows = [
        ("relational", Status.SURVIVED, 1),
        ("string", Status.SURVIVED, 1),
        ("constant", Status.SURVIVED, 2),
    ]
    unproven, other, private = findings = findings_of(rows)
    unproven.rule = private.rule = UNPROVEN.name
    unproven.measures = {"documented": 1}
    private.measures = {"appeal": 0.75, "documented": 1, "inputs_differing": 1}
    select_comments(findings, {}, 7)
    assert (unproven.commented, other.commented, private.commented) == (False, True, False)


@pytest.mark.parametrize(
    ("operator", "measures", "is_shown"),
    [
        ("logical", {}, False),
        ("logical", {"appealing": 1}, True),
        ("logical", {"documented": 1}, True),
        ("logical", {"inputs_differing": 2}, True),
        ("logical", {"appeal": 0.75, "documented": 1}, False),
        ("arithmetic", {"appealing": 1}, False),
        ("arithmetic", {"appealing": 1, "inputs_differing": 2}, True),
        ("string", {"appealing": 1, "inputs_differing": 2, "documented": 1}, False),
    ],
)
def test_an_unproven_survivor_needs_a_change_of_logic_and_two_signs(operator, measures, is_shown):
    [finding] = findings = findings_of([(operator, Status.SURVIVED, 1)])
    finding.rule, finding.measures = UNPROVEN.name, measures
    select_comments(findings, {}, 7)
    assert finding.commented == is_shown


def test_the_search_moves_a_survivor_up_or_down():
    findings = findings_of([("constant", Status.SURVIVED, line) for line in (1, 2, 3)])
    findings[0].measures, findings[2].measures = {"inputs_reaching": 200}, {"exposed": 1}
    for limit, shown in [(1, [False, False, True]), (2, [False, True, True])]:
        select_comments(findings, {}, limit)
        assert [finding.commented for finding in findings] == shown
