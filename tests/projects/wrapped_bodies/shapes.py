import functools
from dataclasses import dataclass


@dataclass
class Square:
    side: int

    def __post_init__(self):
        self.__area = self.side * self.side

    @property
    def perimeter(self):
        return self.side * 4

    @functools.cached_property
    def area(self):
        return self.__area + 0


class Tile(Square):
    @property
    def perimeter(self):
        return super().perimeter + 2

    @staticmethod
    async def cost(count):
        return count * 3


def outer(base):
    def inner(value):
        return value - base

    return inner(10)


def by_size(items):
    return sorted(items, key=lambda item: -item)


def evens(limit):
    for number in range(limit):
        if number % 2 == 0:
            yield number
