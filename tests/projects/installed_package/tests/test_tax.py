from shop.tax import tax


def test_tax():
    assert tax(200) == 400
