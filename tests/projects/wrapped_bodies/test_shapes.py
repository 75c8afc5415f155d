import asyncio

import shapes


def test_dataclass():
    assert shapes.Square(3).area == 9


def test_property():
    assert shapes.Tile(3).perimeter == 14


def test_coroutine():
    assert asyncio.run(shapes.Tile.cost(2)) == 6


def test_nested():
    assert shapes.outer(3) == 7


def test_lambda():
    assert shapes.by_size([1, 2]) == [2, 1]


def test_generator():
    assert list(shapes.evens(4)) == [0, 2]
