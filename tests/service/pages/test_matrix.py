import re

from mutweb.pages.matrix import MOST_TESTS
from mutweb_contract.findings import Status
from tests.service.builders import HTMX, finished_run, mutant


def test_it_marks_kills_and_redundant_mutants(pages, project):
    found = [
        mutant(1, Status.KILLED, covered_by=["a", "b"], killed_by=["a"]),
        mutant(2, Status.KILLED, covered_by=["a", "b"], killed_by=["a", "b"], redundant_to=[mutant(1).id]),
        mutant(3, Status.EQUIVALENT, covered_by=["b"]),
        mutant(4, Status.SUPPRESSED),
    ]
    run = finished_run(project, found, matrix=True)
    url = f"/runs/{run.pk}/matrix/"
    assert url in pages.get(run.get_absolute_url()).text
    rows = pages.get(url, headers=HTMX).text.split('scope="row"')[1:]
    assert ["".join(re.findall("[●○]", row)) for row in rows] == ["●○", "●●", "○"]
    assert ["redundant to M1" in row for row in rows] == [False, True, False]


def test_columns_are_bounded_and_it_says_so(pages, project):
    tests = [f"test_{number}" for number in range(MOST_TESTS + 5)]
    run = finished_run(project, [mutant(1, Status.KILLED, covered_by=tests, killed_by=tests)], matrix=True)
    text = pages.get(f"/runs/{run.pk}/matrix/").text
    assert text.count('<td class="killed"') == MOST_TESTS
    assert "5 more kill it" in text


def test_a_run_without_one_says_how_to_get_it(pages, project):
    run = finished_run(project, [mutant(1, Status.KILLED, killed_by=["a"])])
    assert "Kill matrix ticked" in pages.get(f"/runs/{run.pk}/matrix/").text
