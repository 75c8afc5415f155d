from parcels.pricing import postage


def test_part_of_a_kilo_costs_a_whole_one():
    assert postage(1.2) == 640
