import functools
import os

PRICES = {}
SETTINGS = {"digits": 2}
HANDLERS = []


def remember(name, cost):
    PRICES[name] = cost + 10


@functools.lru_cache
def doubled(value):
    return value * 2


def make_report():
    return {"total": 3 + 4}


def add_line(basket, count):
    basket.append(count - 1)


def with_digits(digits):
    SETTINGS["digits"] = digits
    shown = f"{1 / 3:.{digits}f}"
    SETTINGS["digits"] = 2
    return shown


def in_mode(mode):
    os.environ["STORE_MODE"] = mode
    del os.environ["STORE_MODE"]


def save(path):
    path.write_text(str(6 * 7))


def open_shop():
    HANDLERS[:] = ["till"]


def sell():
    HANDLERS[:] = ["till"]  # Needless once the shop is open.
    return len(HANDLERS)
