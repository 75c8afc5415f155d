import plurals
import pytest


@pytest.mark.parametrize(("word", "plural"), [("ox", "oxen"), ("man", "men")])
@pytest.mark.parametrize("times", [1, 2])
def test_rules(word, plural, times):
    assert plurals.RULES[word] * times == plural * times


@pytest.mark.parametrize("size", plurals.SIZES)
def test_sizes(size):
    assert size < 3


@pytest.mark.parametrize("least", [5])
def test_skips(least):
    if least != plurals.SKIPPED:
        pytest.skip()


@pytest.mark.parametrize("value", [pytest.param(9, marks=pytest.mark.xfail)])
def test_may_fail(value):
    assert value == plurals.UNCHECKED


@pytest.mark.parametrize("word", ["fish"])
def test_with_a_fixture(word, rules):
    assert rules[word] == word
