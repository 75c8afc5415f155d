from routing import counter, lazy, route


def test_route():
    assert [route("a"), route(-1)] == [1, 2]


def test_counter():
    assert counter()() == 1


def test_lazy():
    assert list(lazy(False)) == []
