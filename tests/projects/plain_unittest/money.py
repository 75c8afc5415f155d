def split(total, people):
    return total // people


def rest(total, people):
    return total % people
