"""Prices, in cents."""

import math

BASE_FEE = 400
FEE_PER_KILO = 120


def postage(kilos: float) -> int:
    if kilos <= 0:
        raise ValueError
    return BASE_FEE + FEE_PER_KILO * math.ceil(kilos)


def order_total(weights: list[float]) -> int:
    return sum(postage(kilos) for kilos in weights)
