def spin(turns):
    while turns:
        turns -= 1
