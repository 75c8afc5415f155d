"""The worker's task with the real engine, called directly so that each delivery is the test's choice."""

from functools import partial

import pytest

from mutweb import limits
from mutweb.accounts.models import User
from mutweb.review import votes
from mutweb.review.models import Choice
from mutweb.runs import lifecycle
from mutweb_worker.tasks import work
from tests.service import repositories, working
from tests.service.repositories import Runnable


@pytest.fixture
def run_of(project, member):
    return partial(working.run_to_its_end, project, member)


def test_a_change_is_judged_from_its_merge_base_and_only_once(run_of, shop):
    run = run_of("shipping", "main")
    assert (run.state, run.title) == ("done", "Ship large orders free")
    assert run.base_commit == shop.git("merge-base", "main", "shipping")
    assert {file.path for file in run.files.all()} == {"shop.py", "test_shop.py"}
    [comment] = run.findings.filter(commented=True)
    assert comment.detail["original"] == "    if amount >= 50:"

    before = list(run.findings.order_by("pk").values()), list(run.jobs.values())
    for job in run.jobs.all():
        work(job.pk)
    assert (list(run.findings.order_by("pk").values()), list(run.jobs.values())) == before


def test_a_whole_project_keeps_the_source_of_its_gaps(run_of, pages):
    run = run_of("shipping")
    assert 0 < run.scores["test_strength"] < 100
    assert run.files.get().source == repositories.TOTAL + repositories.SHIPPING
    assert "No test fails when line 6 is changed" in pages.get(run.get_absolute_url()).text
    assert "amount - " in pages.get(f"/runs/{run.pk}/uncovered/").text


def test_a_rejected_comment_is_not_shown_by_the_next_run(run_of):
    first = run_of("shipping", "main").findings.get(commented=True)
    for name in "abcdef":
        votes.cast(first, User.objects.create_user(name), Choice.NOT_USEFUL)
    run = run_of("shipping", "main")
    assert run.weights[first.operator] < 1
    again = run.findings.get(fingerprint=first.fingerprint)
    assert (again.status, again.commented) == ("survived", False)


def test_a_change_with_no_code_is_done_with_no_score(run_of):
    run = run_of("main", "main~1")
    assert (run.state, run.scores["test_strength"]) == ("done", None)


def assert_failed(run, cause):
    assert (run.state, run.scores, run.findings.count()) == ("failed", {}, 0)
    assert cause in run.error_cause
    assert run.error_next_step


def test_a_missing_ref(run_of):
    assert_failed(run_of("main", "nope"), "'nope'")


def test_a_folder_that_is_no_repository(run_of, tmp_path):
    assert_failed(run_of("main", repository=str(tmp_path)), "not a git repository")


def test_a_repository_with_no_python_source(run_of, tmp_path):
    source = Runnable(tmp_path / "source")
    source.commit({"README": "Nothing to mutate.\n"})
    assert_failed(run_of("main", repository=str(source.path)), "in the repository.")


def test_a_missing_interpreter(run_of, tmp_path):
    assert_failed(run_of("main", python=str(tmp_path / "python")), str(tmp_path))


def test_a_suite_that_cannot_run(run_of, tmp_path):
    source = Runnable(tmp_path / "source")
    source.commit({"shop.py": repositories.TOTAL, "test_shop.py": "import not_installed\n"})
    run = run_of("main", repository=str(source.path))
    assert_failed(run, "")
    assert "not_installed" in run.error_cause + run.error_output


def test_a_change_past_the_limit(run_of, monkeypatch):
    monkeypatch.setattr(limits, "FILES_PER_CHANGE", 1)
    assert_failed(run_of("shipping", "main"), "touches 2 files")


def test_a_file_past_the_limit_is_listed_without_its_text(project, member, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    run = lifecycle.submit(project, member, "shipping", "main")
    work(run.jobs.get().pk)
    assert {(file.source, file.hunks, "larger than" in file.omitted) for file in run.files.all()} == {
        ("", "", True)
    }
