from parcels.tracking import check_digit, is_valid


def test_every_digit_counts():
    assert check_digit("47312482") == 2
    assert check_digit("12345678") == 6


def test_a_wrong_number_is_refused():
    assert is_valid("473124822") is True
    assert is_valid("473124823") is False
    assert is_valid("4731") is False
