from mutweb import limits
from mutweb_contract.findings import Status
from tests.service.builders import HTMX, finished_run, mutant, new_file


def test_a_folded_file_loads_in_place_or_as_a_page(pages, project):
    run = finished_run(project, files=[new_file(length=limits.ROWS_PER_FILE + 7)])
    url = f"/runs/{run.pk}/files/{run.files.get().pk}/"
    assert url in pages.get(run.get_absolute_url()).text
    part, page = pages.get(url, headers=HTMX).text, pages.get(url).text
    assert "8 lines not shown" in part
    assert "<html" not in part
    assert "<html" in page
    assert "value_1 " in page


def test_a_file_of_another_run_is_not_found(pages, project):
    first, second = finished_run(project), finished_run(project)
    assert pages.get(f"/runs/{first.pk}/files/{second.files.get().pk}/").status_code == 404


def test_each_list_holds_its_own_findings(pages, project):
    found = [
        mutant(1),
        mutant(2, commented=False),
        mutant(3, Status.NO_COVERAGE),
        mutant(4, comment_line=None),
        mutant(5, Status.ERROR, reason="value_5 broke the runner."),
    ]
    run = finished_run(project, found)
    for part, line in {"survivors": 2, "uncovered": 3, "summary": 4, "unjudged": 5}.items():
        text = pages.get(f"/runs/{run.pk}/{part}/", headers=HTMX).text
        assert [number for number in range(1, 6) if f"value_{number} " in text] == [line]


def test_long_lists_are_paged(pages, project):
    run = finished_run(project, [mutant(line, commented=False) for line in range(1, 54)])
    assert pages.get(f"/runs/{run.pk}/survivors/?page=2").text.count('<article class="card"') == 3
