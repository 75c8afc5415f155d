def adder(amount):
    def add(value):
        return value + amount

    return add


def countdown(start):
    yield start - 1


add_five = adder(5)
PENDING = countdown(9)
