"""Which exposures a real caller would meet."""

from types import SimpleNamespace

import pytest

from mutweb_contract.probe_messages import Fact, Script
from mutweb_engine.suggestions.differences import Difference
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.naturalness import Naturalness
from mutweb_engine.suggestions.scripts import parsed

SOURCE = """
__all__ = ["fee", "Order", "RATES"]
RATES = {}
LIMIT = int("4")
class Adder:
    def add(self): ...
class Order:
    def __init__(self): self.total, self.is_sorted, self.size = 0, False, 0
    @property
    def size(self): return 0
def fee(): return Adder()
def ship(parcels, zone="home", *, weight: float | None = None, carrier: Carrier = None): ...
"""


@pytest.fixture
def contrivances(tmp_path):
    (tmp_path / "__init__.py").write_text(SOURCE)
    (tmp_path / "test_shop.py").write_text("def test(): assert Order().total == 0; ship([1])\n")
    hints = Hints(tmp_path, ["__init__.py"], ["test_shop.py"])
    target = SimpleNamespace(
        constants=[],
        focus=[],
        checked_types={"bytes"},
        default_of="add",
        mutant=SimpleNamespace(operator="constant", scope="fee"),
    )

    def of(body, about="{}", values=("1", "2"), facts=(), kind="equals"):
        script = parsed(Script((f"from shop import {body.partition('(')[0].split()[-1]}",), body))
        found = Difference(*(Fact(0, about, kind, value) for value in values), 0)
        return Naturalness(target, hints, []).contrivances(script, found, facts)

    return of


@pytest.mark.parametrize(("body", "is_helper"), [("fee()", 0), ("Adder()", 1), ("RATES", 0), ("LIMIT", 1)])
def test_what_a_package_leaves_out_of_its_exports_is_a_helper(body, is_helper, contrivances):
    assert contrivances(body) == ({"helper"} if is_helper else set())


@pytest.mark.parametrize(
    ("attribute", "against"), [("total", []), ("size", []), ("is_sorted", ["bookkeeping"])]
)
def test_an_attribute_that_no_test_reads_is_bookkeeping(attribute, against, contrivances):
    assert contrivances("Order()", f"{{}}.{attribute}") == set(against)


def test_a_private_call_that_leaves_out_the_changed_default_is_contrived(contrivances):
    assert [contrivances(f"_make().{name}()") for name in ("add", "size")] == [{"private-default"}, set()]


def test_an_input_that_both_refuse_is_contrived(contrivances):
    assert contrivances("fee()", kind="raises") == {"other-error"}


@pytest.mark.parametrize(
    ("about", "against"), [("type({}).__name__", []), ("type({}[0]).__name__", ["weak"])]
)
def test_the_class_of_a_part_is_a_detail(about, against, contrivances):
    assert contrivances("fee()", about) == set(against)


@pytest.mark.parametrize(("about", "against"), [("{}[1]", []), ("{}[1][7]", ["weak"])])
def test_an_item_of_an_item_is_a_detail(about, against, contrivances):
    assert contrivances("fee()", about) == set(against)


@pytest.mark.parametrize(
    ("body", "is_wrong"),
    [
        ("ship((1, 2), 'abroad', weight=2)", False),
        ("ship([], weight=None, carrier='post')", False),
        ("ship(b'the function asks for bytes')", False),
        ("zone = 'a'\nship([], zone)\nzone = 3", False),
        ("ship('abroad')", True),
        ("ship([], 3)", True),
        ("ship([], None)", True),
        ("ship([], weight='2')", True),
        ("ship([], weight=True)", True),
        ("zone = []\nship([], zone)", True),
    ],
)
def test_an_argument_has_a_type_that_the_tests_or_the_source_give_it(body, is_wrong, contrivances):
    assert ("wrong-type" in contrivances(body)) == is_wrong


@pytest.mark.parametrize(
    ("module", "front", "is_plumbing"),
    [
        ("utils.py", "from .utils import label", True),
        ("utils.py", "from .utils import pad", False),
        ("utils.py", "", False),
        ("text.py", "from .text import label", False),
    ],
)
def test_a_tested_helper_is_plumbing_unless_the_package_offers_it(module, front, is_plumbing, tmp_path):
    files = {"__init__.py": front, module: "def pad(): ...\ndef label(): pad()", "test_it.py": "pad()"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert Hints(tmp_path, ["__init__.py", module], ["test_it.py"]).is_plumbing("pad") == is_plumbing


def test_a_string_that_only_comes_back_out_is_an_echo(contrivances):
    assert contrivances("fee()", values=("'day'", "'XXday'")) == {"echo"}


@pytest.mark.parametrize(
    ("warning", "against"), [("DeprecationWarning", ["deprecated"]), ("UserWarning", [])]
)
def test_an_input_should_use_nothing_deprecated(warning, against, contrivances):
    assert contrivances("fee()", facts=[Fact(0, "{}", "warns", f"builtins:{warning}")]) == set(against)


@pytest.mark.parametrize(
    ("given", "is_odd"), [("[1, [0], 0]", True), ("[[1], [0]]", False), ("[1, 0]", False)]
)
def test_a_list_among_numbers_is_odd(given, is_odd, contrivances):
    assert ("odd" in contrivances(f"fee({given})")) == is_odd
