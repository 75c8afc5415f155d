"""What a time budget is spent on, and what is said of the rest."""

from mutweb_engine.code import schedule
from mutweb_engine.mutants import mutants_of
from mutweb_engine.request import RunRequest
from mutweb_engine.source import Source
from mutweb_engine.steering import Steering

CODE = "def fee(n):\n    return n * 2\ndef is_big(n):\n    return n == 9\n"
MUTANTS = mutants_of(Source("a.py", CODE.encode()))


def order(chances=(), **options):
    batches = schedule.most_promising(MUTANTS, RunRequest(None, **options), dict(chances))
    return [(mutant.lines[0], mutant.operator) for batch in batches for mutant in batch]


def test_every_line_gets_its_best_mutant_before_any_gets_a_second():
    assert order()[:2] == [(4, "relational"), (2, "return-value")]
    assert sorted(order()) == sorted((mutant.lines[0], mutant.operator) for mutant in MUTANTS)


def test_votes_predictions_and_earlier_comments_change_the_order():
    constant = next(mutant for mutant in MUTANTS if mutant.operator == "constant")
    assert order(weights={"arithmetic/return": 1.9})[0] == (2, "arithmetic")
    assert order({mutant: 0.9 if mutant is constant else 0.1 for mutant in MUTANTS})[0] == (2, "constant")
    assert order(steering=Steering(shown_before=frozenset([constant.id])))[0] == (2, "constant")


def test_what_is_left_out_is_counted_and_labelled_but_not_judged(sample):
    project = sample().write("shop.py", CODE).write("test_shop.py", "import shop\ndef test(): shop.fee(1)\n")
    steering = Steering(predict=lambda findings: [finding.features["tests"] / 4 for finding in findings])
    findings = project.run(budget_seconds=0, steering=steering).report.findings
    assert {(each.line, each.status, each.measures.get("survival_chance")) for each in findings} == {
        (2, "skipped", 0.25),
        (4, "no_coverage", None),
    }
    assert not any(each.commented for each in findings)
    assert "3 mutants were not run" in project.notes()["Time budget"]
