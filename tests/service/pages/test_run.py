import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mutweb import limits
from mutweb.render.tags import with_code
from mutweb.runs import lifecycle
from mutweb.runs.leases import Lease
from mutweb.runs.models import RunFile
from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status
from mutweb_engine.catalog import OPERATORS
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.request import Progress
from tests.service.builders import HTMX, finished_run, mutant, new_file


@pytest.fixture
def review(pages, project):
    return lambda *found, **run: pages.get(finished_run(project, found, **run).get_absolute_url()).text


def in_order(text, *parts):
    positions = [text.index(part) for part in parts]
    return positions == sorted(positions)


def test_a_card_sits_under_its_line_and_says_what_it_became(review):
    described = next(iter(OPERATORS.values()))
    text = review(mutant(2, operator=described.name), mutant(5, Status.KILLED))
    assert in_order(
        text,
        *("1 comment on this change", "50%", "value_2", "No test fails when line 2 is changed"),
        *(
            "<mark>&gt;=</mark>",
            "<mark>&gt;</mark>",
            "test_shop.py::test_it",
            "Please fix",
            "Not useful",
            "value_3",
        ),
    )
    assert with_code(described.advice) in text


def test_an_unknown_analysis_needs_no_template(review):
    blocks = [
        evidence.measure("drift", 0.25),
        evidence.table("Rows", ["n"], [[41]]),
        {"type": "sound", "hz": 440},
    ]
    found = Finding("f", "new", "new-check", Status.VIOLATED, "It drifted.", commented=True, evidence=blocks)
    assert in_order(review(found), "It drifted.", "0.25", "<td>41</td>", "440", "Please fix", "Files changed")


def test_files_with_comments_come_first_and_others_are_not_rendered(review):
    text = review(mutant(path="z.py"), files=[new_file("a.py", 900), new_file("z.py")])
    assert in_order(text, "z.py", "a.py")
    assert "value_900" not in text


def test_a_long_file_shows_the_lines_near_its_comments(review):
    text = review(mutant(500), files=[new_file(length=900)])
    assert in_order(text, "492 lines not shown", "value_499", "Please fix", "397 lines not shown")


def test_a_comment_on_a_file_too_large_to_store_is_still_shown(review):
    assert in_order(
        review(mutant(), files=[RunFile(path="shop.py", omitted="Too big.")]), "Too big.", "shop.py:2"
    )


def test_a_whole_project_shows_source_and_bounds_its_cards(review):
    text = review(*map(mutant, range(1, 301)), base="", files=[new_file(length=300)])
    assert "300 comments on this project" in text
    assert text.count('<article class="card"') == limits.CARDS_PER_PAGE
    assert f"Comments 1 to {limits.CARDS_PER_PAGE} of 300" in text


@pytest.mark.parametrize(
    ("found", "sentence"),
    [
        ([], "Nothing was measured"),
        ([mutant(status=Status.KILLED)], "the tests caught every fault"),
        ([mutant(status=Status.NO_COVERAGE)], "lines that no test runs"),
        ([mutant(commented=False)], "the tests let 1 fault pass"),
        ([mutant(status=Status.ERROR)], "Nothing in this change could be judged"),
    ],
)
def test_no_comments_is_explained(review, found, sentence):
    assert sentence in review(*found)


def test_what_was_not_measured_is_a_dash(review):
    assert review().count('<dd class="value">\N{EN DASH}</dd>') == 3


def test_users_text_stays_text(review, project):
    markup = "<img src=x>"
    project.name = markup
    project.save()
    blocks = [
        evidence.diff(markup, f"{markup}!", 1),
        evidence.tests(markup, [markup], 1),
        evidence.measure(markup, 1, markup),
        evidence.table(markup, [markup], [[markup]]),
        evidence.log(markup, markup),
        {"type": markup},
    ]
    file = RunFile(path=markup, hunks=f"@@ -0,0 +1 @@ {markup}\n+{markup}\n", source=f"{markup}\n")
    found = mutant(1, path=markup, reason=markup, model=markup, operator=markup, evidence=blocks)
    text = review(
        found, files=[file], base=markup, notes=[{"kind": "red", "subject": markup, "message": markup}]
    )
    assert markup not in text
    assert text.count("&lt;img src=x&gt;") >= 20


def test_queries_do_not_grow_with_findings_and_never_load_test_ids(pages, project):
    counts = []
    for number in (1, 40):
        run = finished_run(project, [mutant(line + 1) for line in range(number)], [new_file(length=40)])
        with CaptureQueriesContext(connection) as queries:
            pages.get(run.get_absolute_url())
        assert not any("test_ids" in query["sql"] for query in queries)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_progress_turns_into_the_result(pages, project, member):
    run = lifecycle.submit(project, member, "main")
    url = run.get_absolute_url()
    assert "mutweb worker --queue cpu" in pages.get(url).text

    lease = Lease.claim(run.jobs.get().pk)
    lease.renew(Progress("Trying mutants", 3, 12))
    assert "Trying mutants: 3 of 12" in pages.get(f"{url}progress/", headers=HTMX).text

    lease.fail(CouldNotMeasure("The suite cannot run.", "Mend it.", "ImportError"))
    assert pages.get(f"{url}progress/", headers=HTMX)["HX-Refresh"] == "true"
    text = pages.get(url).text
    assert in_order(text, "no score", "The suite cannot run.", "Mend it.", "ImportError")
    assert "Test strength" not in text


def test_advice_on_dead_code_asks_for_no_test(review):
    text = review(mutant(status=Status.EQUIVALENT, commented=True, reason="Both branches do the same."))
    assert in_order(text, "seems to have no effect", "Both branches do the same.", "Not useful")
    assert "No test fails" not in text
    assert with_code(OPERATORS["relational"].advice) not in text


def test_findings_stored_by_the_first_release_still_show(pages, project):
    run = finished_run(
        project, [mutant(1), mutant(2, commented=False), mutant(3, Status.SUPPRESSED)], matrix=True
    )
    for row in run.findings.all():
        for field in ("gap", "context", "callee", "rule", "passed_over", "redundant_to", "features"):
            del row.detail[field]
        row.save()
    for part in ("", "survivors/", "suppressed/", "matrix/", "why/?path=shop.py&line=2"):
        assert "value_" in pages.get(f"/runs/{run.pk}/{part}").text
    assert pages.post(f"/findings/{row.pk}/vote/", {"vote": "not_useful"}).status_code == 302
