"""A test asserts one short part of a value that is too long to write down."""

import ast
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb_contract.probe_messages import Fact, Observation
from mutweb_engine.suggestions import bulk
from tests.engine.harness import Sample

PAGE = "<p>filler</p>" * 300
ROWS = [(f"row {n}", n) for n in range(300)]


def parts(ours, theirs):
    return bulk.parts(*(Observation([Fact(0, "{}", "bulk", repr(each))]) for each in (ours, theirs)))


@pytest.mark.parametrize(
    ("ours", "theirs", "about", "kind", "value"),
    [
        (f'{PAGE}<rect width="20"/>', f'{PAGE}<rect width="30"/>', "{}", "holds", 'width="20"/>'),
        (b"a " * 900 + b"\xff", b"a " * 900 + b"\xfe", "{}", "holds", b"a a a a a \xff"),
        ([*ROWS, ("Mexico", 1)], [*ROWS, ("Peru", 1)], "{}", "holds", ("Mexico", 1)),
        ([0] * 99 + [1, 0], [0] * 99 + [0, 1], "{}[99]", "equals", 1),
        ([0.0] * 99 + [0.3], [0.0] * 99 + [0.4], "{}[99]", "near", 0.3),
        (dict(ROWS), dict(ROWS) | {"row 200": 0}, "{}['row 200']", "equals", 200),
        (dict(ROWS), dict(ROWS[:-1]), "{}", "holds", "row 299"),
        ({"rows": ROWS}, {"rows": ROWS[1:]}, "{}['rows']", "holds", ("row 0", 0)),
        ([1e-17, *range(50)], [1, *range(50)], "{}[0]", "near", 1e-17),
        ({1 / 7, "a", *range(99)}, set(range(99)), "{}", "holds", "a"),
        (set(range(99)), set(range(1, 99)), "{}", "holds", 0),
    ],
)
def test_the_part_is_where_the_two_first_differ(ours, theirs, about, kind, value):
    assert parts(ours, theirs)[0] == Fact(0, about, kind, repr(value))


def test_floats_that_are_close_do_not_differ():
    assert parts([0.1] * 99, [0.1 + 1e-12] * 99) is None


def test_what_is_no_literal_is_not_evaluated():
    sides = (Observation([Fact(0, "{}", "bulk", text)]) for text in ("[1 / 0]", "[2]"))
    assert bulk.parts(*sides) is None


@settings(derandomize=True, max_examples=200, database=None)
@given(*[st.text("ab <\n", max_size=200)] * 2)
def test_a_passage_is_in_the_original_and_not_in_the_mutant(ours, theirs):
    if found := parts(ours, theirs):
        passage = ast.literal_eval(found[0].value)
        assert (passage in ours, passage in theirs) == (True, False)


REPORT = """def _rows(): return "".join(f"row {n}\\n" for n in range(200))  # pragma: no mutate
def report(total):
    print(_rows(), -total)
def dump():
    print(_rows())
def page(left):
    print(_rows())  # pragma: no mutate
    if left > 3:
        print("and some more")  # pragma: no mutate
def refuse():
    print("no entry")
    raise ValueError  # pragma: no mutate
"""
TEST_REPORT = """import acts, pytest
def test():
    acts.report(3); acts.dump(); acts.page(3)
    pytest.raises(ValueError, acts.refuse)
"""


@pytest.fixture(scope="module")
def printer(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("printer") / "shop", None).write("acts.py", REPORT)
    lines = ["print(_rows(), total)", ("pass", "print(_rows())"), "if left >= 3:", ("pass", "no entry")]
    return sample.write("test_acts.py", TEST_REPORT).search(lines, 20)


def test_long_printed_text_is_asserted_by_a_passage(printer):
    changed = printer.find("print(_rows(), total)")
    findings = (each for each in printer.report.findings if each.original.strip() == "print(_rows())")
    silenced = next(each for each in findings if each.mutated.strip() == "pass")
    assert re.search(r"assert .*-3.* in capsys.readouterr\(\).out", changed.suggested_test)
    assert "prints text that contains" in changed.difference
    assert re.search(r"assert .*row 0.* in capsys.readouterr\(\).out", silenced.suggested_test)
    assert changed.measures["differs_in_output"] == 1


def test_text_that_only_the_mutant_adds_is_asserted_to_be_absent(printer):
    added = printer.find("if left >= 3:")
    assert re.search(r"(?s)assert .*and.* not in capsys.readouterr\(\).out", added.suggested_test)
    assert re.search(r"does not print .*With this change it does\.", added.difference)


def test_an_error_that_both_raise_is_not_named_as_the_difference(printer):
    assert printer.find("pass", "no entry").difference.endswith("With this change it does not.")


def test_no_passage_pins_every_digit_of_a_float():
    assert parts(f"{PAGE} rate: {1 / 7}", f"{PAGE} rate: {2 / 7}") is None
    assert parts(f"{PAGE} rate: 0.125", f"{PAGE} rate: 0.25")
