ONE = 1 == 1
TWO = 2 == 2
THREE = 3 == 3
FOUR = 4 == 4
