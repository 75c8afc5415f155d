RULES = {"ox": "oxen", "man": "men", "fish": "fish"}
SIZES = [1, 2]
SKIPPED = 5
UNCHECKED = 9
