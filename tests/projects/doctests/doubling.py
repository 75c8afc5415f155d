def double(number):
    """
    >>> double(4)
    8
    """
    return number * 2


def triple(number):
    """
    >>> triple(0) == 0
    True
    >>> triple(1)  # doctest: +SKIP
    3
    """
    return number * 3


def show_next(number):
    print(double(number + 1))
