import functools

LIMIT = 10
UNCHECKED = 20
TABLE = {"gold": 3}
FIRST = [7][0]


def scaled(factor):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(value):
            return function(value) * factor

        return wrapper

    return decorate


@scaled(4)
def quadruple(value):
    return value


def padded(width=5):
    return width


class Box:
    def __init__(self, side):
        self.area = side * side


UNIT = Box(6)
