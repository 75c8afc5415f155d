from mutweb import limits
from mutweb_contract.findings import Status
from mutweb_engine import catalog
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
    run = finished_run(project, [mutant(line, commented=False) for line in range(1, 24)])
    assert pages.get(f"/runs/{run.pk}/survivors/?page=2").text.count('<article class="card"') == 3


def test_suppressed_and_equivalent_mutants_show_their_rule(pages, project):
    ours = next(iter(catalog.RULES))
    found = [
        mutant(1, Status.SUPPRESSED, rule=ours, reason="Ours."),
        mutant(2, Status.SUPPRESSED, rule="<theirs>", reason="<Theirs>"),
        mutant(3, Status.EQUIVALENT, reason="Same bytecode."),
    ]
    run = finished_run(project, found)
    assert "every mutant was suppressed or equivalent" in pages.get(run.get_absolute_url()).text
    text = pages.get(f"/runs/{run.pk}/suppressed/", headers=HTMX).text
    assert text.count('href="/rules/#') == text.count(f'href="/rules/#{ours}"') == 1
    assert "rule &lt;theirs&gt;" in text
    assert "&lt;Theirs&gt;" in text
    assert "Same bytecode." in pages.get(f"/runs/{run.pk}/equivalent/").text


def test_what_the_budget_left_out_comes_likeliest_first(pages, project):
    measures = [{}, {"survival_chance": 0.0}, {"survival_chance": 0.8}]
    run = finished_run(
        project, [mutant(n, Status.SKIPPED, measures=each) for n, each in enumerate(measures, 1)]
    )
    assert "The time budget ran out" in pages.get(run.get_absolute_url()).text
    text = pages.get(f"/runs/{run.pk}/left-out/", headers=HTMX).text
    assert text.index(">80%<") < text.index(">1%<") < text.index("no prediction")
