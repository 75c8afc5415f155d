import os
from pathlib import Path

import store


def test_table():
    assert all(price == 15 for price in store.PRICES.values())


def test_cache():
    assert store.doubled(4) == 8


def test_fixture(report):
    assert report == {"total": 7}


def test_filled_fixture(basket):
    assert basket in ([], [4])


def test_settings():
    assert store.SETTINGS["digits"] == 2


def test_environment():
    assert "STORE_MODE" not in os.environ


def test_file():
    assert Path("saved.txt").read_text() == "42"


def test_selling():
    assert store.sell() == 1
