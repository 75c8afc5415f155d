import pytest
from notes import save


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notes")


def test_saves(folder):
    assert save(folder) is None


def test_reads(folder):
    assert (folder / "note").read_text() == "5"
