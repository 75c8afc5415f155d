import pytest

from mutweb.runs.models import RunFile
from mutweb_contract.findings import Status
from tests.service.builders import finished_run, mutant, new_file


@pytest.fixture
def run(project):
    wrapped = mutant(5, comment_line=6)
    wrapped.end_line = 7
    found = [
        mutant(1),
        mutant(2, commented=False, passed_over="Seven others ranked higher."),
        mutant(2, Status.KILLED, id="second", killed_by=["test_shop.py::test_edge"]),
        mutant(3, Status.SUPPRESSED, rule="house-rule", reason="Nobody reads it."),
        mutant(4, Status.NO_COVERAGE),
        wrapped,
        mutant(8, Status.SKIPPED, measures={"survival_chance": 0.42}),
    ]
    edited = RunFile(
        path="old.py", hunks="@@ -1 +1,3 @@\n a = 1\n+# Note\n+b = 2\n", source="a = 1\n# Note\nb = 2\n"
    )
    files = [
        new_file(),
        edited,
        new_file("README"),
        new_file("broken.py"),
        RunFile(path="gone.py", change="D"),
    ]
    note = {"kind": "not-analysed", "subject": "broken.py", "message": "Not analysed: it does not parse."}
    crowded = {"subject": "shop.py:10", "message": "Not analysed: the line has more than 1,000 mutants."}
    return finished_run(project, found, files, notes=[note, note | crowded])


@pytest.mark.parametrize(
    ("path", "line", "parts"),
    [
        ("shop.py", 1, ["This line has a comment."]),
        ("shop.py", 2, ["no comment and 1 mutant that the tests caught", "Seven others", "test_edge"]),
        ("shop.py", 3, ["a rule suppressed", "rule house-rule", "Nobody reads it."]),
        ("shop.py", 4, ["no test runs"]),
        ("shop.py", 7, ["under line 6"]),
        ("shop.py", 8, ["no verdict in time", "42%"]),
        ("shop.py", 9, ["No operator makes", "value_9"]),
        ("shop.py", 10, ["more than 1,000 mutants"]),
        ("shop.py", 11, ["ends at line 10"]),
        ("old.py", 1, ["does not touch this line"]),
        ("old.py", 2, ["holds no code"]),
        ("old.py", 3, ["Tests are never mutated"]),
        ("README", 1, ["not a Python file"]),
        ("broken.py", 1, ["it does not parse"]),
        ("gone.py", 1, ["deletes this file"]),
        ("<b>.py", 1, ["does not touch this file", "&lt;b&gt;.py"]),
    ],
)
def test_every_line_has_an_answer(pages, run, path, line, parts):
    text = pages.get(f"/runs/{run.pk}/why/", {"path": path, "line": line}).text
    assert [part for part in parts if part not in text] == []


def test_changed_lines_without_a_comment_link_to_it(pages, run):
    text = pages.get(run.get_absolute_url()).text
    linked = [line for line in range(1, 11) if f'why/?path=shop.py&amp;line={line}"' in text]
    assert linked == [2, 3, 4, 5, 7, 8, 9, 10]


@pytest.mark.parametrize(
    "query", ["line=1", "path=a&line=0", "path=a&line=x", "path=%00&line=1", "path=a&line=1e30"]
)
def test_a_bad_place_is_refused(pages, run, query):
    assert pages.get(f"/runs/{run.pk}/why/?{query}").status_code == 400
