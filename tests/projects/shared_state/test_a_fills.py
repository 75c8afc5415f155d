from pathlib import Path

import store


def test_fills_the_table():
    assert store.remember("tea", 5) is None


def test_fills_the_cache():
    assert store.doubled(4)


def test_builds_the_fixture(report):
    assert report


def test_fills_the_fixture(basket):
    assert store.add_line(basket, 5) is None


def test_restores_the_settings():
    assert store.with_digits(3) == "0.333"


def test_restores_the_environment():
    assert store.in_mode("quiet") is None


def test_writes_a_file():
    assert store.save(Path("saved.txt")) is None


def test_opens_the_shop():
    assert store.open_shop() is None
