def tax(price):
    return price * 2 if price > 100 else 0
