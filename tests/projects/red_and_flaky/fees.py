def fee(amount):
    return amount + 1
