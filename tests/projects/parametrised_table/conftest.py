import plurals
import pytest


@pytest.fixture
def rules():
    return plurals.RULES
