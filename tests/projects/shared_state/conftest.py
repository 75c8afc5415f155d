import pytest
import store


@pytest.fixture(scope="session")
def report():
    return store.make_report()


@pytest.fixture(scope="session")
def basket():
    return []
