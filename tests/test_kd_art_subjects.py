import numpy as np
import pytest
from scipy import special

from benchmarks.kd_art import subjects


@pytest.mark.parametrize(
    ("ours", "reference", "reach"),
    [
        (subjects.erfc, special.erfc, 6),
        (subjects.kolmogorov, special.kolmogorov, 4),
        (subjects.bessel_j0, special.j0, 40),
        (subjects.airy, lambda x: special.airy(x)[0], 15),
        (lambda x: subjects.legendre(7, 3, x), lambda x: special.lpmv(3, 7, x), 1),
        (lambda x: subjects.upper_gamma(4.5, abs(x)), lambda x: special.gammaincc(4.5, abs(x)), 20),
    ],
)
def test_a_subject_computes_the_function_that_it_is_named_for(ours, reference, reach):
    places = np.linspace(-reach, reach, 101).tolist()
    assert [*map(ours, places)] == pytest.approx([*map(reference, places)], rel=1e-5, abs=1e-7)
