"""From votes to the next change, through the API and the real engine."""

from collections import Counter
from dataclasses import replace

import pytest

from mutweb.runs.models import Job
from mutweb_contract.findings import Status
from mutweb_worker.tasks import work
from tests.service.builders import finished_run, mutant
from tests.service.repositories import Runnable

FUNCTION = """
def fee_{n}(amount, limit, rate, extra):
    if amount >= limit:
        return rate * extra
    return rate
"""
TEST = """
def test_{n}():
    assert {module}.fee_{n}(9, 5, 1, 1) == 1
    assert {module}.fee_{n}(1, 5, 2, 3) == 2
"""


@pytest.fixture
def source(project, tmp_path):
    repository = Runnable(tmp_path / "source")
    repository.commit({"README": "Fees.\n"})
    project.repository = str(repository.path)
    project.save()
    return repository


def fees(module, count, extra_test=""):
    """Each function has an unchecked boundary, and on another line an unchecked product."""
    tests = "".join(TEST.format(module=module, n=n) for n in range(count))
    return {
        f"{module}.py": "".join(FUNCTION.format(n=n) for n in range(count)),
        f"test_{module}.py": f"import {module}\n{tests}{extra_test}",
    }


@pytest.fixture
def findings_of(api, project):
    def run(**refs):
        run_id = api.post(f"/api/v1/projects/{project.pk}/runs/", refs).json()["id"]
        while job := Job.objects.filter(state="queued").first():
            work(job.pk)
        return api.get(f"/api/v1/runs/{run_id}/report/").json()["findings"]

    return run


def standing(api, project, operator):
    listed = api.get(f"/api/v1/projects/{project.pk}/operators/").json()
    return next(each for each in listed if each["operator"] == operator)


def test_ten_rejections_lower_an_operators_weight_and_its_share(api, project, source, findings_of):
    def shown(findings):
        return Counter(each["operator"] for each in findings if each["commented"])

    source.commit(fees("first", 10))
    first = findings_of(head=source.git("rev-parse", "HEAD"), base="main~1")
    rejected = [each for each in first if (each["operator"], each["status"]) == ("relational", "survived")]
    for each in rejected[:10]:
        api.post(f"/api/v1/findings/{each['key']}/feedback/", {"vote": "not_useful"})
    after = standing(api, project, "relational")
    assert (after["not_useful"], after["weight"]) == (10, pytest.approx(1 / 3))

    second = findings_of(head=source.commit(fees("second", 10)), base="main~1")
    assert shown(first).total() == shown(second).total() == 7
    assert shown(second)["relational"] < shown(first)["relational"]


def test_a_test_added_by_a_later_push_is_a_quiet_fix(api, project, source, findings_of):
    source.git("switch", "--create", "topic")
    source.commit(fees("shop", 1))
    findings_of(head="topic", base="main")
    source.commit(fees("shop", 1, "    assert shop.fee_0(5, 5, 2, 3) == 6\n"))
    assert not any(each["commented"] for each in findings_of(head="topic", base="main"))
    after = standing(api, project, "relational")
    assert (after["please_fix"], after["quiet_fixes"], after["weight"] > 1) == (0, 1, True)


# The engine predicts in another thread, which sees only what is committed.
@pytest.mark.django_db(transaction=True)
def test_what_the_budget_leaves_out_gets_a_chance_and_no_verdict(project, source, findings_of):
    known = {"features": {"tests": 1}, "commented": False}
    returning = {"operator": "return-value", "original": "    return amount", "mutated": "    return None"}
    survivors = [mutant(line, **known) for line in range(1, 201)]
    killed = [replace(mutant(line, Status.KILLED, **known), **returning) for line in range(201, 401)]
    finished_run(project, survivors + killed)
    source.commit({"pyproject.toml": "[tool.mutweb]\nbudget = 0.001\n"})
    source.commit(fees("shop", 1))
    found = findings_of(head="main", base="main~1")
    assert {(each["status"], each["commented"]) for each in found} == {("skipped", False)}
    chances = {each["operator"]: each["measures"]["survival_chance"] for each in found}
    assert chances["relational"] > 0.9 > 0.1 > chances["return-value"]
