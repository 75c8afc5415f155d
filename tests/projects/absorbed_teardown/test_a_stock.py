def test_stock(counted):
    assert counted is not None
