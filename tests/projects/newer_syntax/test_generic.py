from generic import Box


def test_total():
    assert Box().total((2, 3)) == 5
