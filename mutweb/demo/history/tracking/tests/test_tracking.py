from parcels.tracking import is_valid


def test_zeros_are_valid():
    assert is_valid("000000000")
