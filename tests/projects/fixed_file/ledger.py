def first(path):
    path.write_text("first")
    return 1 > 0, 2 > 0, 3 > 0


def second(path):
    path.write_text("second")
    return 4 > 0, 5 > 0, 6 > 0
