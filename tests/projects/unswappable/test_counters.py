import counters


def test_closure():
    assert counters.add_five(1) == 6


def test_generator_made_at_import():
    assert next(counters.PENDING) == 8
