def route(command):
    match command:
        case "a" | "b":
            return 1
        case -1:
            return 2
        case {0: _, 1: _}:
            return 3
        case 1 + 2j:
            return 4


def counter():
    count = 0

    def step():
        nonlocal count
        count += 1
        return count

    return step


def lazy(flag):
    if flag:
        yield 1
