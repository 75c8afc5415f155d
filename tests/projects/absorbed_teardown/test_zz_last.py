import pytest


@pytest.mark.xfail
def test_last():
    raise NotImplementedError
