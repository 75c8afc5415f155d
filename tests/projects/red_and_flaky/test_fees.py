import os
from pathlib import Path

from fees import fee


def test_green():
    assert fee(5)


def test_red():
    assert fee(5) == 7


def test_flaky():
    counter = Path(os.environ["COUNTER"])
    with counter.open("a") as file:
        file.write("x")
    assert fee(5) == 6
    assert counter.stat().st_size % int(os.environ["FAILS_EVERY"])
