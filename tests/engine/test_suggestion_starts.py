"""Suggested tests that start from tests which patch, await, or lean on helpers."""

import contextlib
import re
from types import SimpleNamespace
from unittest import mock

import pytest

from mutweb_engine.settings import Settings
from mutweb_engine.suggestions.patching import with_patches_ended
from tests.engine.harness import Sample

CODE = """import os

def rate(): return 0  # pragma: no mutate
def send(*words, **options): raise OSError  # pragma: no mutate

def zone(): return os.environ["SHOP_ZONE"]  # pragma: no mutate

def by_variable():
    return -len(zone())

def by_block():
    return -rate()

def by_decorator(n):
    send(n, urgent=n)

async def by_waiting(bag):
    return -bag.size

def by_helper(bag):
    return -bag.count

def by_table(bag):
    return -bag.rows

def by_patcher():
    return -round(rate())

def by_started():
    return -abs(rate())

def by_mocker():
    return -int(rate())

def by_file(path):
    return -len(path.read_text())

def by_old_folder(path):
    return -path.size()

def by_made_folder(path):
    return -len(path.read_bytes())

def by_old_made_folder(stream):
    return -len(stream.read())

EXCEL = "excel"  # pragma: no mutate
def by_dialect(name):
    import csv
    if name != EXCEL:
        csv.get_dialect(name)

def by_own_name(tmpdir):
    return -tmpdir.count("/")

def save(path):
    return -path.write_text(path.name)

def by_model(bag):
    return -bag.weight()
"""
LONG_CLASS = "class Heavy:\n" + "".join(f"    part{n} = {n}\n" for n in range(20))
TESTS = f"""import types, unittest, pytest
from unittest import mock
import acts

def test_variable(monkeypatch):
    monkeypatch.setenv("SHOP_ZONE", "north")
    assert acts.by_variable()

def test_block():
    with mock.patch("acts.rate", return_value=3):
        with pytest.raises(OSError):
            acts.send()
        assert acts.by_block()

@mock.patch("acts.send")
def test_decorator(send):
    acts.by_decorator(2)
    assert send.called

class TestWaiting(unittest.IsolatedAsyncioTestCase):
    async def test(self):
        assert await acts.by_waiting(types.SimpleNamespace(size=2))

class TestPatcher(unittest.TestCase):
    def setUp(self):
        self.patcher = mock.patch("acts.rate")
        self.rate = self.patcher.start()
        self.addCleanup(self.patcher.stop)
    def test(self):
        self.rate.return_value = 6
        assert acts.by_patcher()

def started():
    patcher = mock.patch("acts.rate")
    return patcher, patcher.start()

def test_started():
    patcher, rate = started()
    rate.return_value = 7
    assert acts.by_started()
    patcher.stop()

class TestHelper:
    BAG = types.SimpleNamespace(rows=2)
    def check(self, note, *bags, **options):
        assert acts.by_helper(*bags, **options)
    def test(self):
        self.check("assert it", types.SimpleNamespace(count=2))
    def test_table(self):
        assert acts.by_table(TestHelper.BAG)

{LONG_CLASS}    def weight(self): return 3

@pytest.fixture
def mocker():
    yield types.SimpleNamespace(patch=lambda *given, **named: mock.patch(*given, **named).start())
    mock.patch.stopall()

def test_mocker(mocker):
    mocker.patch("acts.rate", return_value=4)
    assert acts.by_mocker()

@pytest.fixture
def order(tmp_path):
    (tmp_path / "orders").mkdir()
    file = tmp_path / "orders" / "first"
    file.write_text("three")
    return file

def test_file(order):
    assert acts.by_file(order)

def test_old_folder(tmpdir):
    file = tmpdir.mkdir("orders").join("first")
    file.write("four")
    assert acts.by_old_folder(file)

def test_made_folder(tmp_path_factory):
    file = tmp_path_factory.mktemp("orders") / "first"
    file.write_bytes(b"eleven")
    assert acts.by_made_folder(file)

def test_old_made_folder(tmpdir_factory):
    file = tmpdir_factory.mktemp("orders").join("first")
    with file.open("w") as stream:
        stream.write("two")
    with file.open() as stream:
        assert acts.by_old_made_folder(stream)

def test_dialect():
    acts.by_dialect("excel")

@pytest.mark.parametrize("tmpdir", ["/var/tmp"])
def test_own_name(tmpdir):
    assert acts.by_own_name(tmpdir)

def test_save(tmp_path):
    assert acts.save(tmp_path / "saved")

def test_model():
    assert acts.by_model(Heavy())
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("carving") / "shop", None)
    sample.write("acts.py", CODE).write("test_acts.py", TESTS)
    return sample.run(suggest=True, settings=Settings(suggest_seconds=20))


@pytest.mark.parametrize(
    ("mutated", "parts"),
    [
        ("return len(zone())", ["(monkeypatch):\n    monkeypatch.setenv("]),
        ("return rate()", ["with mock.patch(", ":\n        assert acts.by_block() == -3"]),
        ("send(n)", [" as send:", "assert send.call_args[1] == {"]),
        ("return round(rate())", [" as rate:\n        rate.return_value = 6\n", "() == -6"]),
        ("return abs(rate())", ["def test_by_started(", "exit_stack.enter_context(patcher)", "() == -7"]),
        ("return bag.size", ["assert await acts.by_waiting(", "    asyncio.run(scenario())"]),
        ("return bag.count", ["acts.by_helper("]),
        ("return bag.rows", ["acts.by_table("]),
        ("return int(rate())", ["from unittest import mock", "with mock.patch(", "acts.by_mocker() == -4"]),
        ("return len(path.read_text())", ["(tmp_path):", ".write_text(", ") == -5"]),
        ("return path.size()", ["(tmpdir):", ".write(", ") == -4"]),
        ("return len(path.read_bytes())", ["(tmp_path):", ".write_bytes(", ") == -6"]),
        ("return len(stream.read())", ["(tmpdir):", ".open("]),
        ("if name == EXCEL:", ["from csv import Error", "pytest.raises(Error)"]),
        ('return tmpdir.count("/")', ["():", "acts.by_own_name("]),
        ("return bag.weight()", ["from test_acts import Heavy"]),
    ],
)
def test_the_test_is_written_as_its_model_is(mutated, parts, shop):
    finding = shop.find(mutated)
    assert finding.suggested_test, finding.unsuggested
    assert [part for part in parts if part not in finding.suggested_test] == [], finding.suggested_test


def test_the_project_may_not_write_even_in_a_temporary_folder(shop):
    finding = shop.find("return path.write_text(path.name)")
    assert (finding.suggested_test, "files" in finding.unsuggested) == (None, True)


def test_patches_of_one_name_end_in_the_opposite_order():
    started = ["mock.patch.object(shop, 'fee', 2).start()", "later = mock.patch.object(shop, 'fee', 3)"]
    shop = SimpleNamespace(fee=1)
    scope = {"shop": shop, "mock": mock, "contextlib": contextlib}
    exec(with_patches_ended([*started, "later.start()", "during = shop.fee"]), scope)
    assert (scope["during"], shop.fee) == (3, 1)
    with pytest.raises(ValueError, match="stack"):
        with_patches_ended([*started, "later.start()", "later.stop()", "shop.fee"])


def test_no_patch_outlasts_its_test():
    started = ["sent = mock.patch('acts.send').start()", "fee()", "assert sent.called"]
    assert (
        with_patches_ended(started)
        == "with mock.patch('acts.send') as sent:\n    fee()\n    assert sent.called"
    )
    with pytest.raises(ValueError, match="outlast"):
        with_patches_ended(["patchers = [mock.patch('acts.send')]", "patchers[0].start()", "fee()"])


def test_a_folder_that_the_tests_put_on_the_path_is_put_there_again(tmp_path):
    project = Sample(tmp_path / "shop", None).write("tools/till/fees.py", "def fee(n):\n    return -n\n")
    test = "import sys\nsys.path.insert(0, 'tools/till')\nimport fees\ndef test(): fees.fee(2)\n"
    written = project.write("tests/test_fees.py", test).found("return None").suggested_test
    assert "monkeypatch.syspath_prepend(str(pathlib.Path(__file__).parents[1] / 'tools/till'))\n" in written


def test_a_call_that_sets_the_module_up_stays_before_the_one_that_needs_it(tmp_path):
    code = """_RATES = {}
def register(name, rate):  # pragma: no mutate
    _RATES[name] = rate  # pragma: no mutate
"""
    project = Sample(tmp_path / "shop", None).write("rates.py", code)
    project.write(
        "fees.py", "from rates import _RATES\ndef fee(name):\n    rate = _RATES[name]\n    return -rate\n"
    )
    test = "import fees, rates\ndef test():\n    rates.register('gold-4', 3)\n    fees.fee('gold-4')\n"
    found = project.write("test_fees.py", test).found("return None", seconds=20)
    assert re.search(r"(?s)register\(.*fee\(", found.suggested_test), found.unsuggested
    assert found.measures["input_edits"] == 0


@pytest.mark.parametrize(
    ("code", "call", "mutated", "written"),
    [
        ("number.bit_length() > 63", "5", "return number.bit_length() >= 63", r"fits\(-?\d{19}\)"),
        ("len(number) > 400", "[1, 2]", "return len(number) >= 400", r"fits\(\[.+\] \* 400\)"),
    ],
)
def test_a_width_in_bits_and_a_long_list_are_tried(tmp_path, code, call, mutated, written):
    project = Sample(tmp_path / "shop", None).write("sizes.py", f"def fits(number):\n    return {code}\n")
    project.write("test_sizes.py", f"from sizes import fits\ndef test(): assert fits({call}) is False\n")
    assert re.search(written, project.found(mutated, seconds=20).suggested_test)


def test_a_name_is_imported_from_its_own_module_and_not_from_a_shorter_one_that_uses_it(sample):
    project = sample().write("shop/__init__.py", "").write("shop/ui.py", "from shop.pricing import refund\n")
    project.write("shop/pricing.py", "def refund(n):\n    return -n\n")
    project.write("test_shop.py", "from shop.ui import refund\ndef test(): assert refund(0) == 0\n")
    test = project.found("return n").suggested_test
    assert "from shop.pricing import refund" in test
