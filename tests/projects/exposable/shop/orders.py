import enum
from dataclasses import dataclass


class Speed(enum.Enum):
    POST = enum.auto()
    COURIER = enum.auto()


@dataclass
class Parcel:
    grams: int
    speed: Speed = Speed.POST


def fee(amount):
    return _is_small(amount) * 7


def _is_small(amount):
    return amount < 500


def days(parcel: Parcel):
    return 2 if parcel.speed is Speed.COURIER else 5


def label(name, shout=False):
    return name.upper() if shout else name


def tidy(items):
    items.sort()


def normalised(values):
    return values / values.sum()


class Basket:
    def __init__(self):
        self._prices = []

    def add(self, price):
        self._prices.append(price)

    def total(self):
        return sum(self._prices)
