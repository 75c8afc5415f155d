import random

from benchmarks.prediction import apart
from mutweb_contract.findings import Finding, Status
from mutweb_engine.mutants import mutants_of
from mutweb_engine.prediction import Predictor
from mutweb_engine.source import Source


def example(number, status=Status.KILLED, **fields):
    return Finding(str(number), "code", "constant", status, **fields)


def test_it_finds_the_signal_repeats_itself_and_changes_no_finding():
    noise = random.Random(0)
    training = [
        example(
            n,
            Status.KILLED if n % 50 > 9 else Status.SURVIVED,
            features={"tests": n % 50, "x": noise.random()},
        )
        for n in range(300)
    ]
    asked = [example(0, Status.SKIPPED, features={"tests": tests, "unseen": "kind"}) for tests in (2, 40)]
    few, many = chances = Predictor(training)(asked)
    assert 1 >= few > 0.5 > many >= 0
    assert Predictor(training)(asked) == chances
    assert [(each.status, each.commented) for each in asked] == [(Status.SKIPPED, False)] * 2
    assert Predictor(training)([]) == []


def test_it_learns_which_names_the_tests_miss():
    def assignment(number, name, status):
        return example(number, status, original=f"order.{name} = {number}", mutated="pass", features={"x": 1})

    training = [assignment(n, "note", Status.SURVIVED) for n in range(20)]
    training += [assignment(n, "total", Status.KILLED) for n in range(20, 40)]
    note, total = Predictor(training)([assignment(99, name, Status.SKIPPED) for name in ("note", "total")])
    assert note > 0.6 > 0.4 > total


def test_features_describe_the_code_and_hold_none_of_its_names():
    code = b"""
def _secret(secrets):
    for secret in secrets:
        if secret < 4242:
            raise ValueError("secret")
"""
    found = [mutant.features for mutant in mutants_of(Source("a.py", code))]
    boundary = next(each for each in found if each["edit"] == "< to <=")
    assert (boundary["function"], boundary["loops"], boundary["guards"]) == ("private", 1, "Raise")
    assert "secret" not in str(found)
    assert "4242" not in str(found)


def test_the_benchmark_tests_on_no_mutant_that_it_trained_on():
    training = [example(1, original="x = 'a'", mutated="x = ''")]
    moved = example(2, original='    x = "a"', mutated='    x = ""')
    reformatted, new = example(1, original="x = ('a')"), example(3, original="y = 1", mutated="y = 2")
    assert apart(training, [moved, reformatted, new]) == (training, [new])
