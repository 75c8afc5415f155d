"""Tracking numbers: eight digits, then a check digit."""

WEIGHTS = (8, 6, 4, 2, 3, 5, 9, 7)


def check_digit(digits: str) -> int:
    total = sum(int(digit) * weight for digit, weight in zip(digits, WEIGHTS, strict=False))
    return total % 11 % 10


def is_valid(number: str) -> bool:
    if len(number) != 9 or not number.isdigit():
        return False
    return check_digit(number[:-1]) == int(number[-1])
