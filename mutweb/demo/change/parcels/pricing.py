"""Prices, in cents."""

import math

BASE_FEE = 400
FEE_PER_KILO = 120
BULK_PARCELS = 10
MAX_DISCOUNT = 5000


def postage(kilos: float) -> int:
    if kilos <= 0:
        raise ValueError
    return BASE_FEE + FEE_PER_KILO * math.ceil(kilos)


def discount(subtotal: int, parcels: int, member: bool) -> int:
    if member or parcels >= BULK_PARCELS:
        return min(subtotal // 10, MAX_DISCOUNT)
    return 0


def order_total(weights: list[float], member: bool = False, voucher: int = 0) -> int:
    total = sum(postage(kilos) for kilos in weights)
    total -= discount(total, len(weights), member)
    total -= voucher
    return max(total, 0)
