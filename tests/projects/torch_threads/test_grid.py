from grid import total


def test_total():
    assert total(600).item() > 0
