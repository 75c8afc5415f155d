def passes(score):
    return score >= 50


def unused(score):
    return score + 1
