import sys


def double(value):
    return value * 2


def isolated(value):
    return value + 100


def forked(value):
    return value - 3


def unused(value):
    return value % 7


if __name__ == "__main__":
    print(double(int(sys.argv[1])))
