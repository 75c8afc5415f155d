ITEMS = []


def add(price):
    ITEMS.append(price * 2)
