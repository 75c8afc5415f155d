"""No suggested test expects an error that only this machine's packages cause."""

import pytest

from mutweb_contract.findings import Status
from mutweb_engine.settings import Settings
from tests.engine.harness import Sample

CODE = """codec = None  # pragma: no mutate
ready = True  # pragma: no mutate

def _wrapped():  # pragma: no mutate
    try:  # pragma: no mutate
        import absent_codec  # pragma: no mutate
    except ImportError:  # pragma: no mutate
        raise ValueError from None  # pragma: no mutate

def _flagged():  # pragma: no mutate
    raise ImportError("absent_codec is needed")  # pragma: no mutate

def _worded():  # pragma: no mutate
    raise RuntimeError("Please install absent_codec.")  # pragma: no mutate

def wrapped():
    _wrapped()
def flagged():
    _flagged()
def worded():
    _worded()

def _patched():  # pragma: no mutate
    if not ready:  # pragma: no mutate
        raise ImportError("json is needed")  # pragma: no mutate

def patched():
    _patched()
"""
TESTS = """from contextlib import suppress
import acts

def test_lacking():
    with suppress(Exception): acts.wrapped()
    with suppress(Exception): acts.flagged()
    with suppress(Exception): acts.worded()

def test_patched(monkeypatch):
    monkeypatch.setattr(acts, "ready", False)
    with suppress(Exception): acts.patched()
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("lacks") / "shop", None)
    sample.write("acts.py", CODE).write("test_acts.py", TESTS)
    return sample.run(suggest=True, settings=Settings(suggest_seconds=2))


@pytest.mark.parametrize("name", ["wrapped", "flagged", "worded"])
def test_a_missing_package_is_not_asserted(name, shop):
    finding = shop.find("pass", f"_{name}()")
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
    assert "package that is not installed" in finding.unsuggested


def test_one_that_the_test_takes_away_is(shop):
    test = shop.find("pass", "_patched()").suggested_test
    assert "monkeypatch.setattr(" in test
    assert "pytest.raises(ImportError)" in test
