import numpy

SCALE = 2


def peak(values):
    return numpy.array(values).max() * SCALE
