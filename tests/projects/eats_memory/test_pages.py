from pages import pages


def test_pages():
    assert len(pages(3)) == 3
