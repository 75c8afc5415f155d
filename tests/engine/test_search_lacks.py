"""No suggested test expects an error that only this machine's packages cause."""

import pytest

from mutweb_contract.findings import Status
from mutweb_engine.settings import Settings
from tests.engine.harness import Sample

CODE = """codec = None  # pragma: no mutate
HAS_JSON = True  # pragma: no mutate
NEEDED_CACHE = {1: 1}  # pragma: no mutate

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
    if not HAS_JSON:  # pragma: no mutate
        raise ImportError("json is needed")  # pragma: no mutate

def patched():
    _patched()

def _advised():  # pragma: no mutate
    raise RuntimeError("This takes absent_codec. Install it with uv.")  # pragma: no mutate
def _generated(): _flagged()  # pragma: no mutate
def _awaited(): _flagged()  # pragma: no mutate
def _read(): _flagged()  # pragma: no mutate
def _uncached(): return NEEDED_CACHE or _flagged()  # pragma: no mutate

def advised():
    _advised()
def generated():
    _generated()
    yield 1  # pragma: no mutate
async def awaited():
    _awaited()
class Image:
    @property
    def pixels(self):
        _read()
        return 4  # pragma: no mutate
def uncached():
    _uncached()

def _refuse(): raise SystemExit(2)  # pragma: no mutate
def _reported():  # pragma: no mutate
    try:  # pragma: no mutate
        import absent_codec  # pragma: no mutate
    except ImportError:  # pragma: no mutate
        _refuse()  # pragma: no mutate
def reported():
    _reported()

def _install(): raise ValueError("install takes a name")  # pragma: no mutate
def install():
    _install()
"""
TESTS = """import asyncio
from contextlib import suppress
import acts

def test_lacking():
    with suppress(Exception): acts.wrapped()
    with suppress(Exception): acts.flagged()
    with suppress(Exception): acts.worded()

def test_patched(monkeypatch):
    monkeypatch.setattr(acts, "HAS_JSON", False)
    with suppress(Exception): acts.patched()

def test_later():
    with suppress(Exception): acts.advised()
    with suppress(Exception): list(acts.generated())
    with suppress(Exception): asyncio.run(acts.awaited())
    image = acts.Image()
    with suppress(Exception): image.pixels
    with suppress(SystemExit): acts.reported()
    with suppress(Exception): acts.install()

def test_past_the_cache(monkeypatch):
    monkeypatch.setattr(acts, "NEEDED_CACHE", None)
    with suppress(Exception): acts.uncached()
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("lacks") / "shop", None)
    sample.write("acts.py", CODE).write("test_acts.py", TESTS)
    return sample.run(suggest=True, settings=Settings(suggest_seconds=2))


@pytest.mark.parametrize(
    "name", ["wrapped", "flagged", "worded", "advised", "generated", "awaited", "uncached", "reported"]
)
def test_a_missing_package_is_not_asserted(name, shop):
    finding = shop.find("pass", f"_{name}()")
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
    assert "a package is not installed" in finding.unsuggested


def test_one_that_the_test_takes_away_is(shop):
    test = shop.find("pass", "_patched()").suggested_test
    assert "monkeypatch.setattr(" in test
    assert "pytest.raises(ImportError)" in test


def test_a_package_that_a_property_misses_is_not_asserted(shop):
    finding = shop.find("pass", "_read()")
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)


def test_a_command_that_is_named_install_is_tested(shop):
    assert "pytest.raises(ValueError)" in shop.find("pass", "_install()").suggested_test


def test_the_interpreters_path_is_not_asserted(tmp_path):
    code = "import sys\ndef command():\n    return sys.executable\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", "import acts\ndef test(): acts.command()\n")
    finding = sample.found("return None", seconds=1)
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
    assert "or Python's" in finding.unsuggested
