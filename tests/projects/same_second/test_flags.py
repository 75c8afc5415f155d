import flags


def test_every_other_flag():
    assert flags.ONE and flags.THREE
