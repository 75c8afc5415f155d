import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mutweb_contract.probe_messages import Fact, Observation
from mutweb_engine.suggestions.differences import difference
from mutweb_engine.suggestions.strategies import STRATEGIES, Switching


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(seed=st.integers(0, 99), count=st.integers(1, 60), size=st.integers(1, 5))
def test_art_takes_the_farthest_candidate(seed, count, size):
    chance, art = np.random.default_rng(seed), STRATEGIES["art"](0)
    tried, candidates = chance.random((count, size)), chance.random((10, size))
    for point in tried:
        art.tried(point)
    assert art.choose(candidates) == cdist(candidates, tried).min(axis=1).argmax()


def test_density_goes_by_killers_and_the_switch_changes_over():
    candidates, switch = np.array([[0.5], [0.12], [0.95], [0.3]]), Switching(after=2)
    intensify, diversify = STRATEGIES["intensify"](0), STRATEGIES["diversify"](0)
    for strategy in (intensify, diversify, switch):
        strategy.tried(np.array([0.9]))
        for killer in (0.1, 0.15):
            strategy.killed(np.array([killer]))
    assert [each.choose(candidates) for each in (intensify, diversify)] == [1, 2]
    assert switch.choose(np.array([[0.12], [0.0]])) == 1
    switch.tried(np.array([0.0]))
    assert switch.choose(np.array([[0.12], [0.0]])) == 0


@pytest.mark.parametrize(
    ("ours", "theirs", "differs"),
    [
        ("0.3", "0.30000001", False),
        ("[1.0, 2]", "[1, 2.0]", False),
        ("{'a': 0.3}", "{'a': 0.31}", True),
        ("None", "0", True),
    ],
)
def test_values_are_compared_as_a_test_would(ours, theirs, differs):
    sides = (Observation([Fact(0, "{}", "near", value)]) for value in (ours, theirs))
    assert bool(difference(*sides)) == differs
