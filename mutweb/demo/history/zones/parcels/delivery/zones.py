"""How long a parcel takes."""


def days(kilometres: float, express: bool = False) -> int:
    if express:
        return 1
    return 2 if kilometres < 300 else 4
