import random

from mutweb_contract.findings import Finding, Status
from mutweb_contract.report import scores


def mutants(count, status, **measures):
    return [Finding("", "code", "", status, measures=measures)] * count


def test_the_interval_holds_the_true_score_though_free_verdicts_bend_the_sample():
    certain = mutants(150, Status.NO_COVERAGE) + mutants(50, Status.KILLED, reused=1)
    costly = mutants(320, Status.KILLED) + mutants(80, Status.SURVIVED)
    unseen = mutants(340, Status.SKIPPED, left_to_chance=1)
    truth, chance = scores(certain + costly)["test_strength"], random.Random(0)
    samples = [scores(certain + chance.sample(costly, 60) + unseen) for _ in range(300)]
    assert (
        0.92
        < sum(each["test_strength_low"] <= truth <= each["test_strength_high"] for each in samples) / 300
        < 0.99
    )
    assert abs(sum(each["test_strength_estimate"] for each in samples) / 300 - truth) < 0.5


def test_what_was_not_left_to_chance_gets_no_interval():
    assert "test_strength_low" not in scores(mutants(5, Status.KILLED) + mutants(5, Status.SKIPPED))
