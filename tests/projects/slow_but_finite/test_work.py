from work import nap, work


def test_work():
    assert work() is None


def test_nap():
    assert nap() is None
