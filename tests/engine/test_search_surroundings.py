"""Inputs that are files, folders or variables, and differences that show only by a detour."""

import ast
import os
import re
import subprocess
import sys

import pytest

from mutweb_contract.findings import Status
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.settings import Settings
from mutweb_engine.suggestions.checkout import Checkout
from mutweb_runner.inputs.temporaries import InTmpPath
from tests.engine.harness import Sample

CODE = """import os, pathlib

HOME = pathlib.Path(__file__).parent  # pragma: no mutate
FORMATS = [f"format-{number}" for number in range(30)]  # pragma: no mutate
FORMATS.append(HOME.anchor)

def _words(path): return pathlib.Path(path).read_text().split()  # pragma: no mutate
def _names(folder): return os.listdir(folder)  # pragma: no mutate

def has_a_note(path):
    words = _words(path)  # pragma: no mutate
    return "NOTE" in words

def is_a_draft(filename):
    file = open(filename)  # pragma: no mutate
    return file.read() == "draft"

def by_folder(path):
    return -len(_words(path))

def by_named_file(path):
    return -_words(path).count("a")

def by_descriptor(path):
    return -_words(path).count("b")

def is_on_sale():
    mode = os.environ.get("SHOP_MODE")  # pragma: no mutate
    return mode == "sale"

def zones():
    return -len(_names(HOME / "zones"))  # pragma: no mutate

def count_zones():
    return -zones()

def first_zone():
    name = _names(HOME / "zones")[0]  # pragma: no mutate
    return name.upper()

def count_modules():
    names = _names(HOME)  # pragma: no mutate
    return -len(names)

def notify(session, order):
    session.post(order, urgent=order)

class Till:
    def __init__(self): self._cash = None  # pragma: no mutate
    def get_cash(self): return self._cash  # pragma: no mutate
    def open(self, cash=None):
        self._cash = cash

class Price:
    def cents(self): return 7  # pragma: no mutate

def worth(item):
    if not hasattr(item, "cents"):  # pragma: no mutate
        return 0  # pragma: no mutate
    return -item.cents()

def label(name, style=lambda name: name):
    styled = style(name)  # pragma: no mutate
    return max(name, styled)

def weigh(grams):
    if grams is None:  # pragma: no mutate
        return 0  # pragma: no mutate
    if grams == -1:
        print("unknown")  # pragma: no mutate

def by_class(kind):
    return -kind.size
"""
TESTS = """import os, shutil, tempfile, unittest
from unittest import mock
import acts

def test_note():
    assert not acts.has_a_note(os.path.join(os.path.dirname(__file__), "orders.txt"))

def test_draft():
    with mock.patch("builtins.open", mock.mock_open(read_data="")):
        assert acts.is_a_draft("order.txt") is not None

class Folder(unittest.TestCase):
    def setUp(self):
        self.folder = tempfile.TemporaryDirectory()
        self.addCleanup(self.folder.cleanup)
        self.size = 4
        class Box:
            size = self.size
        self.kind = Box

    def test_folder(self):
        path = os.path.join(self.folder.name, "order")
        with open(path, "w") as file:
            file.write("a b c")
        assert acts.by_folder(path)

    def test_class(self):
        assert acts.by_class(self.kind)

def test_named_file():
    with tempfile.NamedTemporaryFile("w", suffix=".txt", delete=False) as file:
        file.write("a a")
    assert acts.by_named_file(file.name)
    os.unlink(file.name)

def test_descriptor():
    descriptor, path = tempfile.mkstemp()
    with os.fdopen(descriptor, "w") as file:
        file.write("b b b b")
    assert acts.by_descriptor(path)
    os.remove(path)

def test_sale(): assert not acts.is_on_sale()
def test_zones(): assert acts.count_zones()
def test_first(): assert acts.first_zone()
def test_modules(): assert acts.count_modules()
def test_notify():
    session = mock.Mock()
    acts.notify(session, 3)
def test_till(): acts.Till().open()
def test_worth():
    assert acts.worth(1) == 0
    assert acts.worth(mock.Mock(cents=lambda: 0)) == 0
def test_label(): assert acts.label("a") == "a"
def test_weigh(): acts.weigh(5)
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("surroundings") / "shop", None)
    sample.write("acts.py", CODE).write("test_acts.py", TESTS).write("orders.txt", "tea 2\nmilk 1\n")
    for zone in ("north", "south", "east"):
        sample.write(f"zones/{zone}.csv", "")
    return sample.commit().run(suggest=True, settings=Settings(suggest_seconds=20))


@pytest.mark.parametrize(
    ("mutated", "written"),
    [
        ('return "XXNOTE" in words', r"(?s)tmp_path / .*write_text\(.*NOTE.*has_a_note\("),
        ('return file.read() == "XXdraft"', r"draft.*\n.*is_a_draft\("),
        ("return len(_words(path))", r"(?s)\(tmp_path\):.*\) == -\d"),
        ('return _words(path).count("a")', r"(?s)\(tmp_path\):.*\) == -\d"),
        ('return _words(path).count("b")', r"(?s)\(tmp_path\):.*\) == -\d"),
        ('return mode == "XXsale"', r"""\(monkeypatch\):\n    monkeypatch.setenv\("SHOP_MODE", "sale"\)"""),
        ("return zones()", r"count_zones\(\) == 3"),
        ("session.post(order)", r"session.post.call_args\[1\] == "),
        ("return item.cents()", r"worth\(Price\(\)\) == -7"),
        ("return min(name, styled)", r"label\(.*style="),
        ("if grams != -1:", r"""capsys.readouterr\(\).out == ("unknown\\n"|"")"""),
        ("return kind.size", r"(?s)class Box.*== -4"),
    ],
)
def test_the_search_finds_a_way(mutated, written, shop):
    finding = shop.find(mutated)
    assert re.search(written, finding.suggested_test or ""), finding.suggested_test or finding.unsuggested
    assert "tempfile" not in finding.suggested_test


def test_a_getter_shows_what_an_optional_argument_stored(shop):
    assert ".get_cash() == " in shop.find("pass", "self._cash = cash").suggested_test


def test_an_addition_to_a_public_table_is_asserted_by_its_item(shop):
    assert re.search(r"""assert ["']/["'] in FORMATS""", shop.find("pass", "FORMATS.append").suggested_test)


@pytest.mark.parametrize(
    ("mutated", "reason"), [("return name.lower()", "order of a folder"), ("return len(names)", "folders")]
)
def test_no_test_depends_on_a_folders_order_or_on_what_lies_beside_the_code(mutated, reason, shop):
    finding = shop.find(mutated)
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
    assert re.search(reason, finding.unsuggested)


def test_silence_is_asserted_when_only_the_mutant_prints(tmp_path):
    code = "def weigh(verbose=False):\n    print(end='heavy ' * 200 * verbose)  # pragma: no mutate\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", "import acts\ndef test(): acts.weigh()\n")
    finding = sample.found("def weigh(verbose=True):", seconds=2)
    assert finding.difference.endswith("prints nothing. With this change it prints something.")
    assert finding.measures["exposed"] == 0


def test_a_folder_that_nobody_can_open_does_not_end_the_search(tmp_path):
    code = "def size(path, number):\n    return number > 40\n"
    test = "import acts\ndef test(tmp_path):\n    box = tmp_path / 'box'\n    box.mkdir(0o200)\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", f"{test}    assert acts.size(box, 1) is False\n    box.chmod(0o700)\n")
    finding = sample.found("return number >= 40", seconds=20)
    assert (finding.unsuggested, finding.measures["exposed_as_tests_do"]) == (None, 1)


def test_an_input_that_only_enters_the_function_is_varied_until_it_reaches_the_mutant(tmp_path):
    code = """def fee(zone: str):
    if zone.partition("/")[::2] != ("eu", "north"):  # pragma: no mutate
        return 0  # pragma: no mutate
    return -len(zone)
"""
    # Neither pytest's own fixture nor the subclass can be written down.
    test = "import acts\nclass Text(str): pass\n"
    test += "def test(request): assert acts.fee(Text(request.node and 'eu' + chr(47) + 'north'))\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code).write("test_acts.py", test)
    finding = sample.found("return len(zone)", seconds=20)
    assert "eu/north" in (finding.suggested_test or finding.unsuggested)


ELSEWHERE = {
    "ignored-entry": "len(os.listdir(HOME / 'exports'))",
    "uncopied-entry": "len(os.listdir(HOME / 'web'))",
    "ignored-module": "len(list(pkgutil.iter_modules([str(HOME / 'plugins')])))",
    "file-times": "len(max((HOME / 'reports').iterdir(), key=os.path.getmtime).name)",
    "rare-order": "len(os.listdir(HOME / 'tables')[0])",
    "encoded-secret": "int(os.environ['SHOP_TOKEN'].encode().hex(), 16)",
}


@pytest.mark.parametrize("amount", ELSEWHERE.values(), ids=ELSEWHERE)
def test_no_test_holds_what_another_checkout_or_machine_lacks(amount, tmp_path):
    code = "import os, pathlib, pkgutil\nHOME = pathlib.Path(__file__).parent  # pragma: no mutate\n"
    code += f"def act():\n    amount = {amount}  # pragma: no mutate\n    return -amount\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", "import acts\ndef test(): assert acts.act()\n")
    sample.write(".gitignore", "*.tmp\nnode_modules\n_version.py\n").environment["SHOP_TOKEN"] = "made-up"
    files = "exports/a exports/b.tmp web/a web/node_modules/a reports/a reports/bb"
    files += " plugins/a.py plugins/_version.py"
    for path in [*files.split(), "tables/30-notes", *(f"tables/{number}" for number in range(10, 70))]:
        sample.write(path, "")
    os.utime(sample.folder / "reports/a", (0, 0))
    finding = sample.commit().found("return amount", seconds=2)
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)


def test_an_ignored_file_is_not_read_for_a_copy(tmp_path):
    sample = Sample(tmp_path / "shop", None).write("acts.py", "def is_live(): pass")
    sample.write("keys/local.txt", "made-up").write(".gitignore", "keys").commit()
    checkout = Checkout(Project.of(RunRequest(sample.folder)), [])
    assert [checkout.start_of(each, 6) for each in ("keys/local.txt", "acts.py")] == [b"", b"def is"]


def test_a_test_that_sets_one_variable_does_not_need_another_unset(tmp_path):
    code = """import os
def is_on_sale():
    mode = "" if os.environ.get("SHOP_CI") else os.environ.get("SHOP_MODE")  # pragma: no mutate
    return mode == "sale"
"""
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", "import acts\ndef test(): assert acts.is_on_sale() is False\n")
    finding = sample.found('return mode == "XXsale"', seconds=8)
    assert "SHOP_CI" in (finding.suggested_test or "SHOP_CI")
    assert finding.measures["inputs_differing"]


def test_what_one_folder_cannot_stand_for_is_left_as_it_is():
    kept = "two = mkdtemp()\n\ndef helper():\n    return NamedTemporaryFile()"
    assert (
        ast.unparse(InTmpPath().visit(ast.parse(f"one = mkdtemp()\n{kept}")))
        == f"one = str(tmp_path)\n{kept}"
    )
    assert ast.unparse(InTmpPath().visit(ast.parse("os.remove(path)"))) == "os.remove(path)"


def test_two_temporary_files_stay_two():
    test = "one = NamedTemporaryFile(suffix='.a')\n"
    test += "with TemporaryDirectory() as d:\n    two = NamedTemporaryFile()"
    assert ast.unparse(InTmpPath().visit(ast.parse(test))).split("\n") == [
        "one = open(str(tmp_path / 'file1.a'), 'w+b')",
        "d = str(tmp_path)",
        "two = open(str(tmp_path / 'file2'), 'w+b')",
    ]


@pytest.mark.parametrize(
    "listing",
    [
        "os.listdir(folder)",
        "[each.name for each in pathlib.Path(folder).iterdir()]",
        "[each.name for each in pathlib.Path(folder).glob('*')]",
        "next(os.walk(folder))[2]",
    ],
)
@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_each_way_of_listing_a_folder_takes_the_given_order(listing, version, python_of, tmp_path):
    for name in "abcdefgh":
        (tmp_path / name).touch()
    code = f"import os, pathlib; from mutweb_runner.inputs import listings; folder = {str(tmp_path)!r}\n"
    code += f"listings.use(lambda names: sorted(names)[::-1]); assert {listing} == list('hgfedcba')"
    workers = next(each for each in sys.path if each.endswith("workers"))
    variables = {"PYTHONPATH": workers, "MUTWEB_ORIGINAL": str(tmp_path), "MUTWEB_COPY": str(tmp_path)}
    subprocess.run([python_of(version), "-B", "-c", code], env=variables, check=True)
