import pytest

from tests.service import builders
from tests.service.forges.fake_github import FakeGitHub
from tests.service.forges.fake_gitlab import FakeGitLab
from tests.service.forges.scene import Scene


@pytest.fixture
def scene_on(tmp_path, api_as, administrator, team):
    def scene(fake):
        with fake(tmp_path / "shop") as forge:
            yield Scene(forge, api_as(administrator), team)

    return scene


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def scene(request, scene_on):
    yield from scene_on(request.param)


@pytest.fixture
def github(scene_on):
    yield from scene_on(FakeGitHub)


@pytest.fixture
def gitlab(scene_on):
    yield from scene_on(FakeGitLab)


@pytest.fixture
def mutant():
    return lambda line=2, *status, **fields: builders.mutant(line, *status, **{"path": "values.py", **fields})
