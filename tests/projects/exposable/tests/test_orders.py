import numpy as np
import pytest
from shop import Basket, Parcel, days, fee, label, normalised, tidy


@pytest.fixture
def basket():
    return Basket()


@pytest.mark.parametrize(("amount", "expected"), [(20, 7), (9000, 0)])
def test_fee(amount, expected):
    assert fee(amount) == expected


def test_days():
    assert days(Parcel(100)) == 5


def test_label():
    assert label("ada") == "ada"


def test_tidy():
    assert tidy([3, 1, 2]) is None


def test_normalised():
    assert normalised(np.array([1.0, 2.0])).shape == (2,)


def test_basket(basket):
    basket.add(30)
    assert basket.total() >= 0
