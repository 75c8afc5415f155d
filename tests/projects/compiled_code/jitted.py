import numba


@numba.njit
def jitted(x):
    return x + x
