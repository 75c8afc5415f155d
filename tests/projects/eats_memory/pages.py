def pages(count):
    found, number = [], 0
    while number < count:
        found.append([number] * 8)
        number += 1
    return found
