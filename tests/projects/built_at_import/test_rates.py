import rates


def test_constants():
    assert (rates.LIMIT, rates.TABLE["gold"], rates.FIRST) == (10, 3, 7)


def test_decorator():
    assert rates.quadruple(2) == 8


def test_default():
    assert rates.padded() == 5


def test_object():
    assert rates.UNIT.area == 36
