import pytest
import stock


@pytest.fixture(scope="session")
def counted():
    found = stock.count()
    yield found
    assert found == 3
