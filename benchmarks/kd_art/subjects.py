"""The eight programs of the KD-ART paper, written from their mathematical definitions.

Every loop is bounded, so that no mutant hangs.
"""

import math


def erfc(x: float) -> float:
    """Near zero, the Maclaurin series of erf. Farther out, Laplace's continued fraction."""
    size = abs(x)
    if size < 2:
        term = total = size
        for n in range(1, 30):
            term *= -size * size / n
            total += term / (2 * n + 1)
        tail = 1 - 2 * total / math.sqrt(math.pi)
    else:
        fraction = size
        for n in range(40, 0, -1):
            fraction = size + n / 2 / fraction
        tail = math.exp(-size * size) / math.sqrt(math.pi) / fraction
    return tail if x >= 0 else 2 - tail


def kolmogorov(x: float) -> float:
    """The chance of exceeding x: an alternating series, or for small x its theta-function transform."""
    if x <= 0:
        return 1.0
    total = 0.0
    if x < 1:
        for k in range(1, 5):
            total += math.exp(-((2 * k - 1) ** 2) * math.pi**2 / (8 * x * x))
        return 1 - math.sqrt(2 * math.pi) / x * total
    for k in range(1, 8):
        total += (-1) ** (k - 1) * math.exp(-2 * k * k * x * x)
    return 2 * total


def bessel_j0(x: float) -> float:
    """The power series, or for large x Hankel's expansion."""
    x = abs(x)
    term = 1.0
    if x < 14:
        total = 1.0
        for k in range(1, 35):
            term *= -x * x / (4 * k * k)
            total += term
        return total
    even, odd = 1.0, 0.0
    for k in range(1, 10):
        term *= -((2 * k - 1) ** 2) / (8 * k * x)
        if k % 2 == 0:
            even += term * (-1) ** (k // 2)
        else:
            odd += term * (-1) ** (k // 2)
    phase = x - math.pi / 4
    return math.sqrt(2 / (math.pi * x)) * (even * math.cos(phase) - odd * math.sin(phase))


def legendre(degree: int, order: int, x: float) -> float:
    """The associated function: its closed form where degree equals order, then the recurrence in degree."""
    if order < 0 or order > degree or abs(x) > 1:
        raise ValueError
    current = (-1) ** order * math.prod(range(1, 2 * order, 2)) * math.pow(1 - x * x, order / 2)
    previous = 0.0
    for n in range(order, degree):
        following = ((2 * n + 1) * x * current - (n + order) * previous) / (n - order + 1)
        previous, current = current, following
    return float(current)


def airy(x: float) -> float:
    """Ai: the two Maclaurin series of y'' = xy, or on either side the asymptotic expansion."""
    if abs(x) < 6:
        first, second = 1 / (3 ** (2 / 3) * math.gamma(2 / 3)), -x / (3 ** (1 / 3) * math.gamma(1 / 3))
        total = first + second
        for k in range(1, 25):
            first *= x**3 / (3 * k * (3 * k - 1))
            second *= x**3 / (3 * k * (3 * k + 1))
            total += first + second
        return float(total)
    zeta = 2 / 3 * math.pow(abs(x), 1.5)
    scale = 1 / (math.sqrt(math.pi) * math.pow(abs(x), 0.25))
    terms = [1.0]
    for k in range(1, 8):
        terms.append(terms[-1] * (6 * k - 5) * (6 * k - 1) / (72 * k * zeta))
    if x > 0:
        return scale / 2 * math.exp(-zeta) * (sum(terms[::2]) - sum(terms[1::2]))
    even = sum(terms[::4]) - sum(terms[2::4])
    odd = sum(terms[1::4]) - sum(terms[3::4])
    return scale * (math.cos(zeta - math.pi / 4) * even + math.sin(zeta - math.pi / 4) * odd)


def triangle(a: int, b: int, c: int) -> int:
    """0 for none, 1 scalene, 2 isosceles, 3 equilateral, 4 right-angled."""
    if a <= 0 or b <= 0 or c <= 0:
        return 0
    if a + b <= c or a + c <= b or b + c <= a:
        return 0
    if a == b and b == c:
        return 3
    if b in (a, c) or a == c:
        return 2
    if a * a + b * b == c * c or a * a + c * c == b * b or b * b + c * c == a * a:
        return 4
    return 1


def upper_gamma(a: float, x: float) -> float:
    """Regularised: one minus the lower function's series, or Legendre's continued fraction."""
    if a <= 0 or x < 0:
        raise ValueError
    if x == 0:
        return 1.0
    weight = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x < a + 1:
        term = total = 1 / a
        for n in range(1, 60):
            term *= x / (a + n)
            total += term
        return 1 - weight * total
    rest = 0.0
    for n in range(40, 0, -1):
        rest = n * (n - a) / (x + 2 * n + 1 - a - rest)
    return weight / (x + 1 - a - rest)


def advisory(
    own: int, other: int, own_rate: int, closing: int, miles: int, room_up: int, room_down: int, equipped: int
) -> int:
    """TCAS-like rules: 0 nothing, 1 traffic, 2 climb, 3 descend. Feet, feet a minute, knots."""
    gap = other - own
    if closing <= 0 or abs(gap) > 1200:
        return 0
    layer = 0 if own < 2350 else 1 if own < 5000 else 2 if own < 10000 else 3
    seconds = 3600 * miles / closing
    if seconds > (25, 30, 40, 45)[layer] and miles > 1:
        return 0
    if seconds > (15, 20, 25, 30)[layer] or abs(gap) > 700 or own < 1000:
        return 1
    needed = (300, 300, 350, 400)[layer]
    may_climb = room_up >= needed and own_rate > -2500
    may_descend = room_down >= needed and own > 1450 and own_rate < 2500
    if may_climb and (gap < 0 or (not may_descend and equipped == 1 and gap < 100)):
        return 2
    if may_descend and (gap > 0 or (not may_climb and equipped == 1 and gap > -100)):
        return 3
    return 1
