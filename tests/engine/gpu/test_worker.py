"""A server's workers, as real processes on Postgres and Redis."""

import sys

import pytest

from tests.engine.harness import PROJECTS
from tests.service import servers
from tests.service.deployment import Deployment
from tests.service.repositories import Runnable

DECLARED = """[tool.mutweb]
exclude = ["net.py"]
gpu = {}
[tool.mutweb.models.points]
load = "net:load"
data = "net:test_data"
mutants = 20
relations = []
"""
TESTS = """import pytest, torch
from lib import total
def test_runs(): total(torch.ones(3))
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_value(): assert total(torch.ones(3).cuda()) == 6
"""


@pytest.fixture
def service(tmp_path):
    with (
        servers.postgres() as postgres,
        servers.redis() as redis_url,
        Deployment(tmp_path, DATABASE_URL=postgres.new_database(), REDIS_URL=redis_url) as service,
    ):
        service.serve("--no-worker")
        for queue in ("cpu", "gpu"):
            service.start("worker", "--queue", queue).printed("(runs in a bubblewrap sandbox)")
        yield service


def test_models_get_the_gpu_and_so_do_tests_that_ask_for_it(service, tmp_path):
    source, net = Runnable(tmp_path / "source"), (PROJECTS / "classifier/net.py").read_text()
    code = "def total(values):\n    return values.sum().item() * 2\n"
    project = service.new_project(source.path)
    service.call("PATCH", f"projects/{project}/", python=sys.executable)

    def report(gpu):
        declared = DECLARED.format(gpu)
        head = source.commit(
            {"net.py": net, "lib.py": code, "test_lib.py": TESTS, "pyproject.toml": declared}
        )
        found = service.report(service.submit(project, head=head))
        statuses = {each["mutated"] or each["operator"]: each["status"] for each in found["findings"]}
        assert (found["models"][0]["device"], statuses["back-end-gpu"]) == ("cuda", "held")
        noted = [each["subject"] for each in found["notes"] if each["kind"] == "gpu"]
        return statuses["    return values.sum().item() / 2"], noted

    assert report("false") == ("survived", ["test_lib.py::test_value"])
    assert report("true") == ("killed", [])
