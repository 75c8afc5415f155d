from stats import peak


def test_peak():
    assert peak([1, 3]) > 5
