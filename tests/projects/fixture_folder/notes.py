def save(folder):
    (folder / "note").write_text(str(2 + 3))
