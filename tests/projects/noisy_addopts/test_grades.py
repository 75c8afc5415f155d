import pytest
from grades import passes


@pytest.mark.parametrize("score", [60, 70, 80, 90])
def test_passes(score):
    assert passes(score)
