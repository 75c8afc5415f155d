from parcels.delivery.zones import days


def test_a_near_address_takes_two_days():
    assert days(20) == 2
