"""What the engine makes of two arrays, and of two inputs that drew by chance."""

import base64
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutweb_contract.probe_messages import Fact, Observation
from mutweb_engine.suggestions import cells
from mutweb_engine.suggestions.differences import difference


def seen(array, drawn=None, **changes):
    fields = {"shape": array.shape, "bits": 8 * array.itemsize, "stride": 1, "is_plain": False} | changes
    packed = base64.b64encode(array.astype(float).tobytes()).decode()
    return Observation([Fact(0, "{}", "cells", json.dumps([*fields.values(), packed]))], drawn=drawn or {})


def found(original, mutant):
    cells.compare(original, mutant)
    return difference(original, mutant)


def singles(*values):
    return np.array(values, dtype=np.float32)


def holds(fact, array):
    return eval(f"{fact.about.format('array')} == {cells.approximately(fact)}")


@given(
    st.lists(st.floats(-(2.0**26), 2.0**26, width=32), min_size=1, max_size=24),
    st.sampled_from([np.float32, np.float64]),
    st.data(),
)
def test_the_assertion_allows_rounding_and_refuses_the_mutant(values, kind, data):
    array = np.array(values, dtype=kind).reshape(2 - len(values) % 2, -1)
    largest, mutated = abs(array).max(), array.copy()
    mutated.flat[data.draw(st.integers(0, array.size - 1))] += largest / 50 + 0.001
    fact = found(seen(array), seen(mutated)).original
    assert holds(fact, array) and holds(fact, array + 20 * np.finfo(kind).eps * largest)
    assert not holds(fact, mutated)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ((1000, 0), (1000, 0.001)),
        ((0, 0), (2e-7, -1e-7)),
        ((np.nan, 1), (0, 1)),
        ((np.inf, 1), (np.inf, 1.00001)),
    ],
)
def test_rounding_and_the_originals_missing_numbers_are_no_difference(ours, theirs):
    assert found(seen(singles(*ours)), seen(singles(*theirs))) is None


def test_a_number_that_the_mutant_loses_is_a_difference():
    assert found(seen(singles(0.5, 2)), seen(singles(np.nan, 2))).mutant.value == "[nan, 2.000]"


def test_a_mask_hides_neither_other_cells_nor_its_own_loss():
    assert found(seen(singles(-1e9, 1)), seen(singles(-1e9, 2))).original[1:] == (
        "{}[1].item()",
        "rounded",
        "1.000",
    )
    assert found(seen(singles(-np.inf, 1)), seen(singles(0, 1))).original.value == "'-inf'"


@pytest.mark.parametrize("order", [1, -1])
def test_a_round_float_is_compared_with_a_32_bit_one_beyond_rounding(order):
    def sides(value):
        return [Observation([Fact(0, "{}", "equals", "1.0")]), seen(np.float32(value), is_plain=True)][
            ::order
        ]

    assert found(*sides(0.99999994)) is None
    assert found(*sides(0.9)).original.kind == "rounded"


def test_a_cell_of_a_large_array_is_named_by_its_place():
    sample = np.zeros(20, dtype=np.float32)
    ours, theirs = (seen(each, shape=[6, 10], stride=3) for each in (sample, sample + (np.arange(20) == 9)))
    assert found(ours, theirs).original.about == "{}[2, 7].item()"


def test_other_values_prove_nothing_where_the_mutant_draws_more_or_less():
    assert found(seen(singles(1), {"torch": 1}), seen(singles(2), {"torch": 2})) is None
    assert found(seen(singles(1), {"torch": 1}), seen(singles(2), {"torch": 1}))


@pytest.mark.parametrize(
    "value",
    [
        "",
        "7",
        "[]",
        '[[2], 32, 1, false, "!"]',
        '["x", 7, null, 0, "AAAAAAAA8D8="]',
        "[" * 10_000,
        '[["x", 1000000000000000], 32, 1, false, ""]',
    ],
)
def test_cells_that_make_no_sense_are_left_out(value):
    for other in (seen(singles(1, 2)), Observation()):
        assert found(Observation([Fact(0, "{}", "cells", value)]), other) is None
