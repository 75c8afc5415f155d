def size(data):
    return len(data) + 1
