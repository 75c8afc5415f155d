import pytest
from least import smaller


@pytest.mark.parametrize(("a", "b"), [(1, 2), (1, 1), (2, 1)])
def test_smaller(a, b):
    assert smaller(a, b) == 1
