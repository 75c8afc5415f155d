from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import simulation
from mutweb.review.estimate import HALF_LIFE_DAYS, PERSON_CAP, REST_DAYS, Estimate, Ring, Signal
from mutweb.review.weights import weight
from mutweb_engine.selection import LOWEST_WEIGHT

seeded = settings(derandomize=True, database=None, deadline=None)
SIGNALS = st.builds(
    Signal,
    operator=st.sampled_from(["constant", "logical"]),
    context=st.sampled_from([None, "condition", "return"]),
    useful=st.booleans(),
    person=st.none() | st.integers(0, 2),
    age_days=st.integers(0, 600),
    ring=st.sampled_from(Ring),
    source=st.integers(0, 2),
)


def rejections(count, **fields):
    return [replace(Signal("constant", "condition", False, person, 0), **fields) for person in range(count)]


def weight_after(signals, context=None):
    return Estimate(signals).belief("constant", context).weight


def test_one_person_moves_a_weight_far_but_no_further_than_the_cap():
    assert weight_after(rejections(10, person=1)) == pytest.approx(weight(0, PERSON_CAP))
    assert weight_after(rejections(1000, person=1)) == pytest.approx(1 / 3)
    assert weight_after([*rejections(1000, person=99), *rejections(9, useful=True)]) > 1


def test_quiet_fixes_count_less_and_cannot_drown_votes():
    quiet = rejections(1000, person=None, useful=True)
    assert 1 < weight_after(quiet[:1]) < weight(1, 0)
    assert weight_after([*quiet, *rejections(9)]) < 1


def test_a_vote_halves_in_a_half_life():
    assert weight_after(rejections(4, age_days=HALF_LIFE_DAYS)) == pytest.approx(weight(0, 2))


def test_nearer_votes_count_for_more_and_overrule_further_ones():
    far, near, own = (weight_after(rejections(50, ring=ring)) for ring in Ring)
    assert 1 > far > near > own
    crowd = [each for team in range(50) for each in rejections(50, ring=Ring.INSTALLATION, source=team)]
    assert weight_after([*crowd, *rejections(5, useful=True)]) > 1


def test_many_teams_do_not_lift_one_persons_cap():
    spread = [rejections(1, ring=Ring.INSTALLATION, source=team)[0] for team in range(100)]
    assert weight_after(spread) == pytest.approx(weight(0, PERSON_CAP))


def test_a_context_follows_its_operator_until_it_has_votes_of_its_own():
    assert weight_after(rejections(4), "return") == weight_after(rejections(4))
    mixed = [*rejections(4), *rejections(4, context="return", useful=True)]
    assert weight_after(mixed, "condition") < weight_after(mixed) < weight_after(mixed, "return")


def test_draws_repeat_for_a_seed_and_vary_around_the_mean():
    estimate = Estimate(rejections(3))
    assert estimate.draw("a") == Estimate(rejections(3)).draw("a")
    assert set(estimate.draw("a")) == {"constant", "constant/condition"}
    drawn = [estimate.draw(str(seed))["constant"] for seed in range(500)]
    assert sum(drawn) / len(drawn) == pytest.approx(weight(0, 3), abs=0.03)
    assert min(drawn) < 0.45 < 0.8 < max(drawn)
    assert Estimate([]).draw("a") == {}


def test_only_a_projects_own_rejections_silence_an_operator_and_after_a_rest_it_is_tried_again():
    def silenced(signals):
        return sum(Estimate(signals).draw(str(seed))["constant"] < LOWEST_WEIGHT for seed in range(100))

    crowd = [Signal("constant", None, False, team, 0, Ring.INSTALLATION, team) for team in range(50)]
    assert silenced(crowd) == silenced(rejections(3)) == 0
    assert silenced(rejections(10, person=1)) == 100
    assert 50 < silenced(rejections(10, person=1, age_days=REST_DAYS)) < 95


@seeded
@given(st.lists(SIGNALS, max_size=60), st.randoms(use_true_random=False))
def test_order_never_matters_and_no_weight_reaches_zero(signals, random):
    drawn = Estimate(signals).draw("seed")
    assert all(0 < each <= 2 for each in drawn.values())
    assert Estimate(random.sample(signals, len(signals))).draw("seed") == pytest.approx(drawn, abs=2e-4)


@seeded
@given(st.lists(SIGNALS, max_size=60), st.booleans(), st.integers(0, 3))
def test_a_vote_never_moves_its_operator_the_wrong_way_nor_another_at_all(signals, useful, person):
    signals = [replace(each, source=0) if each.ring is Ring.PROJECT else each for each in signals]
    more = [*signals, Signal("constant", "condition", useful, person, 0)]
    assert (weight_after(more) - weight_after(signals)) * (1 if useful else -1) > -1e-9
    assert Estimate(more).belief("logical") == Estimate(signals).belief("logical")


def test_in_simulation_the_useful_share_rises_and_recovers():
    def useful(policy):
        years = [simulation.simulate(policy, seed) for seed in (100, 101)]
        ends = (simulation.TASTES_CHANGE_ON, simulation.DAYS)
        return [simulation.share([day for year in years for day in year[end - 30 : end]]) for end in ends]

    for learnt, fixed in zip(useful(simulation.MUTWEB), useful(simulation.FIXED), strict=True):
        assert learnt > fixed + 0.05
