import features
import pytest


def test_no_warning():
    assert features.old() is None


def test_no_open_file():
    assert features.read(__file__) is None


def test_no_error_in_a_thread():
    assert features.in_thread() is None


def test_the_message_can_be_formatted():
    assert features.announce() is None


@pytest.mark.parametrize("case", {(2, None), (3, None), (1, None)})
def test_cases_from_a_set(case):
    assert features.square(case[0]) == case[0] ** 2


@pytest.mark.parametrize("marker", [object(), object()], ids=lambda marker: str(id(marker)))
def test_cases_named_by_address(marker):
    assert features.square(0) == 0
