TOTAL = 1 + 1
