import pytest
from parcels.pricing import order_total, postage


def test_part_of_a_kilo_costs_a_whole_one():
    assert postage(1.2) == 640


def test_a_parcel_must_weigh_something():
    with pytest.raises(ValueError):
        postage(0)


def test_an_order_adds_up_its_parcels():
    assert order_total([1, 2]) == 1160
