import cart
import pytest


def test_red_but_fills():
    cart.add(3)
    assert not cart.ITEMS


def test_green():
    assert cart.ITEMS == [6]


@pytest.fixture(scope="module")
def fails_at_the_end():
    yield
    raise RuntimeError


@pytest.mark.parametrize("case", range(15))
def test_cases(fails_at_the_end, case):
    assert case >= 0
