import doubling


def test_show(capsys):
    doubling.show_next(1)
    assert capsys.readouterr().out == "4\n"
