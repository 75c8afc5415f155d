from jitted import jitted


def test_jitted():
    assert jitted(3) == 6
