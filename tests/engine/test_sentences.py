"""What is said of a mutant is true of it, whatever kind of value it gives."""

import pytest

from mutweb_contract.probe_messages import Fact, Observation
from mutweb_engine.suggestions.differences import Difference, explanation
from tests.engine.harness import Sample

SHOP = """import enum
class Zone(enum.Enum):
    FAR = 1  # pragma: no mutate
class Parcel:
    pass
LONG = "x" * 300  # pragma: no mutate
def label(a):
    return LONG if a > 1 else 4
def zone(b):
    return Zone.FAR if b > 1 else 4
def parcel(c):
    return Parcel() if c > 1 else 4
def packed(d):
    return 4 if d > 1 else Parcel()
def route(e):
    return 4 if e > 1 else Zone.FAR
"""
TESTS = """from shop import label, packed, parcel, route, zone
def test():
    label(1); zone(1); parcel(1); packed(1); route(1)
"""
SAID = {
    "return LONG if a >= 1 else 4": "`label(1)` returns `4`. With this change `len(label(1))` returns `300`.",
    "return Zone.FAR if b >= 1 else 4": "`zone(1)` returns `4`. With this change `zone(1).name` is `'FAR'`.",
    "return Parcel() if c >= 1 else 4": "`parcel(1)` returns `4`. With this change it gives a `Parcel`.",
    "return 4 if d >= 1 else Parcel()": "With this change `packed(1)` returns `4`.",
    "return 4 if e >= 1 else Zone.FAR": ".name` is `'FAR'`. With this change `route(1)` returns `4`.",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("sentences") / "shop", None).write("shop.py", SHOP)
    return sample.write("test_shop.py", TESTS).search(SAID, 20)


@pytest.mark.parametrize("mutated", SAID)
def test_a_value_of_another_kind_is_named_for_what_it_is(shop, mutated):
    assert shop.find(mutated).difference.replace('"', "'").endswith(SAID[mutated])


@pytest.mark.parametrize(
    ("part", "changed", "named"),
    [
        ("{}.rows[2]", ["{}.total", "len({}.rows)", "type({}).__name__"], "len({}.rows)"),
        ("{}.rows[2]", ["len({}.rows)", "{}.rows"], "{}.rows"),
        ("{}.rows[2]", ["{}.row", "{}.rows[1]"], None),
        ("cart.bag.size", ["bag", "car"], None),
        ("len(cart.rows)", ["cart"], "cart"),
    ],
)
def test_a_missing_part_is_explained_by_the_nearest_thing_that_held_it(part, changed, named):
    asserted = Fact(0, part, "equals", "1")
    mutant = Observation([Fact(0, about, "equals", "2") for about in changed])
    found = explanation(Difference(asserted, None, 0), Observation([asserted]), mutant)
    assert (found and found.about) == named


def test_what_has_not_changed_explains_nothing():
    asserted, same = Fact(0, "{}['a']", "equals", "1"), Fact(0, "len({})", "equals", "2")
    assert (
        explanation(Difference(asserted, None, 0), Observation([asserted, same]), Observation([same])) is None
    )
