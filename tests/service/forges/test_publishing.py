import time
from datetime import timedelta

import pytest
from django.utils import timezone

from mutweb import limits
from mutweb.forges import markers
from mutweb.forges.github import GitHub
from mutweb.forges.models import Connection, PullRequest
from mutweb.forges.schedule import Hold
from mutweb.forges.visits import visit
from mutweb.runs import lifecycle
from mutweb.runs.leases import LeaseLost
from mutweb_contract.findings import Finding, Status
from mutweb_engine.errors import CouldNotMeasure
from tests.service.forges.fake_server import Refusal


def publish(scene, found, length=10):
    scene.open_with_file(length)
    scene.finish(found, length)
    scene.visit()


def push_and_publish(scene, found, length=10):
    scene.push()
    scene.finish(found, length)
    scene.visit()


def refuse(*refusal, only=""):
    def fault(method, path):
        if only in f"{method} {path}":
            raise Refusal(*refusal)

    return fault


def behave(method, path):
    pass


def test_one_review_one_summary_and_no_write_after_that(github, mutant):
    publish(github, [mutant(2), mutant(5), mutant(6, Status.KILLED)])
    [review], [summary] = github.forge.reviews, github.forge.summaries
    assert [each["line"] for each in review["comments"]] == [2, 5]
    assert "2 comments to look at" in summary.body and "33.3%" in summary.body
    writes = github.forge.writes
    github.configure(drafts=True)
    github.visit()
    assert github.forge.writes == writes


def test_a_clean_change_gets_only_a_status(scene, mutant):
    publish(scene, [mutant(2, Status.KILLED)])
    assert scene.forge.comments == []
    assert [each["description"] for each in scene.forge.statuses] == ["No comments. Test strength is 100%."]
    assert scene.pull.due_at is None


def test_silent_mode_posts_nothing_until_it_is_turned_off(scene, mutant):
    scene.configure(silent=True)
    publish(scene, [mutant()])
    assert (scene.states, scene.forge.writes) == (["done"], [])
    scene.configure(silent=False)
    scene.visit()
    assert len(scene.forge.inline) == 1


def test_the_status_fails_only_under_a_threshold(scene, mutant):
    publish(scene, [mutant(2), mutant(3, Status.KILLED)])
    for threshold in (50.1, 50):
        scene.configure(threshold=threshold)
        scene.visit()
    assert [each["state"] for each in scene.forge.statuses] == ["success", scene.forge.failure, "success"]


def test_a_failed_run_is_never_a_pass_and_can_run_again(scene, mutant):
    publish(scene, [mutant()])
    scene.push()
    lifecycle.fail(scene.pull.run, CouldNotMeasure("No test ran, @everyone. " + "Why? " * 50, "Add one."))
    scene.visit()
    assert scene.forge.statuses[-1]["state"] in ("error", "failed")
    assert "could not be measured" in scene.forge.summaries[0].body
    assert "Outdated" not in scene.forge.inline[0].body
    assert [scene.api.post(f"{scene.route}pulls/7/rerun/").status_code for _ in range(2)] == [200, 409]
    assert scene.states == ["done", "failed", "queued"]


def test_the_summary_holds_what_has_no_line(scene, mutant):
    relation = Finding(
        "f1", "relations", "permute-labels", Status.VIOLATED, "Two rows moved.", commented=True
    )
    uncovered = [mutant(line, Status.NO_COVERAGE) for line in (3, 4, 5, 8)]
    publish(
        scene, [relation, mutant(99), mutant(9, Status.SKIPPED, reason="The budget ran out."), *uncovered]
    )
    [summary] = scene.forge.comments
    for said in (
        "Two rows moved.",
        "`values.py:99`",
        "`values.py`: 3 to 5, 8",
        "1 skipped: The budget ran out.",
    ):
        assert said in summary.body
    assert summary.body.count("[Please fix](") == summary.body.count("[Not useful](") == 2


def test_a_comment_follows_its_finding(github, mutant):
    publish(github, [mutant()])
    [comment] = github.forge.inline
    original, said = comment.body, []
    for found in (
        [mutant(2, Status.KILLED)],
        [mutant(2, Status.SKIPPED)],
        [mutant(2, Status.SUPPRESSED)],
        [],
    ):
        push_and_publish(github, found)
        said.append(comment.body.split("**")[1])
    assert said == ["Fixed:", "Fixed:", "Withdrawn", "Outdated:"]
    push_and_publish(github, [mutant()])
    assert (github.forge.inline, comment.body) == ([comment], original)


def test_a_refused_line_goes_in_the_summary_and_loses_no_other(scene, mutant):
    scene.forge.refused_lines = {3}
    publish(scene, [mutant(line) for line in (2, 3, 4, 5)])
    assert [each.line for each in scene.forge.inline] == [2, 4, 5]
    assert "value_3 = a > b" in scene.forge.summaries[0].body


@pytest.mark.parametrize("lost", [1, 2, 3])
def test_a_lost_answer_repeats_nothing_even_past_the_first_page(scene, mutant, lost):
    for number in range(101):
        scene.forge.add("writer", f"Remark {number}", path="values.py", line=1)
        scene.forge.add("writer", f"Remark {number}")

    def lose(method, path):
        if method == "POST" and len(scene.forge.writes) == lost:
            raise Refusal(502)

    scene.forge.after = lose
    publish(scene, [mutant(2), mutant(3)])
    assert "502" in scene.pull.problem
    scene.visit()
    assert ([each.line for each in scene.forge.inline], len(scene.forge.summaries)) == ([2, 3], 1)
    assert (scene.pull.problem, scene.forge.statuses[-1]["state"]) == ("", "success")


def test_a_worker_that_dies_after_posting_is_taken_over(github, mutant, monkeypatch):
    renew = Hold.renew

    def die_after_the_review(hold):
        if github.forge.reviews:
            raise SystemExit
        renew(hold)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Hold, "renew", die_after_the_review)
        publish(github, [mutant()])
    dead = Hold(github.pull.pk, github.pull.lease)
    github.send(*github.forge.comment_hook())
    assert Hold.take() is None
    PullRequest.objects.update(lease_ends_at=timezone.now() - timedelta(seconds=1), due_at=None)
    visit(Hold.take())
    assert (len(github.forge.inline), len(github.forge.summaries)) == (1, 1)
    with pytest.raises(LeaseLost):
        dead.renew()


def test_nobody_else_can_pass_for_mutweb(github, mutant):
    github.open_with_file()
    forged = markers.marker(PullRequest(), mutant().id)
    github.forge.add("stranger", forged, path="values.py", line=2)
    github.finish([mutant()])
    github.visit()
    [comment], [summary] = github.forge.inline, github.forge.summaries
    copies = [
        github.forge.reply("stranger", comment, comment.body),
        github.forge.add("stranger", summary.body),
    ]
    push_and_publish(github, [mutant(2, Status.KILLED)])
    assert ["ixed" in each.body for each in (comment, summary, *copies)] == [True, True, False, False]


def test_a_deleted_comment_stays_deleted_and_the_summary_comes_back(scene, mutant):
    publish(scene, [mutant()])
    scene.forge.comments.clear()
    push_and_publish(scene, [mutant()])
    assert (scene.forge.inline, len(scene.forge.summaries)) == ([], 1)


def test_with_the_forge_down_results_are_kept_and_posted_later(scene, mutant):
    scene.forge.before = refuse(503)
    publish(scene, [mutant()])
    waits = []
    for _ in range(3):
        scene.visit()
        waits.append(scene.pull.due_at - timezone.now())
    assert timedelta(0) < waits[0] < waits[2] and "not available" in scene.pull.problem
    assert scene.api.get(f"/api/v1/runs/{scene.pull.run_id}/report/").json()["findings"]
    scene.forge.before = behave
    scene.visit()
    assert (len(scene.forge.inline), scene.pull.problem, scene.pull.failures) == (1, "", 0)


def test_a_run_that_could_not_fetch_is_repeated_when_the_forge_is_back(github):
    github.open()
    down = CouldNotMeasure("Cannot read it.", "Check.", "fatal: unable to access 'URL': returned error: 503")
    github.forge.before = refuse(503)
    lifecycle.fail(github.pull.run, down)
    github.visit()
    assert github.states == ["failed"]
    github.forge.before = behave
    for _ in range(limits.FETCH_ATTEMPTS_PER_PUSH - 1):
        github.visit()
        lifecycle.fail(github.pull.run, down)
    github.visit()
    assert github.states == ["failed"] * limits.FETCH_ATTEMPTS_PER_PUSH


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "200"}, 200),
        (403, {"Retry-After": "200", "X-RateLimit-Reset": "{reset}", "X-RateLimit-Remaining": "0"}, 200),
        (403, {"X-RateLimit-Reset": "{reset}", "X-RateLimit-Remaining": "0"}, 900),
        (403, {"X-RateLimit-Reset": "{reset}", "X-RateLimit-Remaining": "12"}, 60),
    ],
)
def test_a_rate_limit_is_obeyed_whatever_else_arrives(scene, mutant, status, headers, seconds):
    headers = {name: value.format(reset=int(time.time()) + 900) for name, value in headers.items()}
    scene.forge.before = refuse(status, "You have exceeded a rate limit", headers, only="POST")
    publish(scene, [mutant()])
    scene.send(*scene.forge.comment_hook())
    assert Hold.take() is None and len(scene.forge.writes) == 1
    pause = Connection.objects.get().paused_until - timezone.now()
    assert pause.total_seconds() == pytest.approx(seconds, abs=20)
    scene.forge.before = behave
    scene.visit()
    assert len(scene.forge.inline) == 1


def test_a_token_that_may_not_comment_still_sets_the_status(github, mutant):
    github.forge.before = refuse(403, "Resource not accessible", only="reviews")
    publish(github, [mutant()])
    assert len(github.forge.statuses) == 1 and "what the token may do" in github.pull.problem


def test_gitlab_is_given_time_to_make_its_diff(gitlab, mutant):
    gitlab.forge.has_diff = False
    publish(gitlab, [mutant()])
    assert (gitlab.forge.comments, gitlab.pull.problem) == ([], "")
    gitlab.forge.has_diff = True
    gitlab.visit()
    assert len(gitlab.forge.inline) == 1


def test_gitlab_may_refuse_a_second_pending(gitlab):
    gitlab.open(fork=True)
    gitlab.visit()
    gitlab.api.post(f"{gitlab.route}pulls/7/approve/")
    gitlab.visit()
    assert (len(gitlab.forge.writes), len(gitlab.forge.statuses), gitlab.pull.problem) == (2, 1, "")


def test_results_for_an_old_head_are_not_posted(scene, mutant):
    scene.open_with_file()
    scene.finish([mutant()])
    scene.push(deliver=False)
    scene.visit()
    assert (scene.states, scene.forge.comments) == (["done", "queued"], [])


def test_the_end_of_a_run_wakes_its_pull_request(github, mutant, django_capture_on_commit_callbacks):
    github.open_with_file()
    github.visit()
    assert Hold.take() is None
    with django_capture_on_commit_callbacks(execute=True):
        github.finish([mutant()])
    assert Hold.take().pull_id == github.pull.pk


@pytest.mark.parametrize(("test", "ending"), [(None, "."), ("def test(): ...", ", 1 with a suggested test.")])
def test_the_summary_counts_the_tests_of_findings_without_a_comment(github, mutant, test, ending):
    shown = mutant(1, suggested_test="def test(): ...")
    publish(github, [shown, mutant(2, commented=False, suggested_test=test), mutant(3, commented=False)])
    [summary] = github.forge.summaries
    assert f"has 2 more findings that got no comment{ending}" in summary.body


def test_a_large_review_and_summary_stay_within_the_limits(github, mutant):
    long = {"reason": "word " * 2000, "suggested_test": ("x" * 500 + "\n") * 500}
    publish(
        github, [mutant(line) for line in range(1, 61)] + [mutant(n, **long) for n in range(100, 110)], 60
    )
    assert [len(review["comments"]) for review in github.forge.reviews] == [50, 10]
    [summary] = github.forge.summaries
    assert len(summary.body) <= limits.COMMENT_CHARACTERS and "did not fit" in summary.body


def test_webhooks_are_believed_when_the_pull_request_cannot_be_read(github, mutant):
    def hide(method, path):
        if path.endswith("/pulls/7"):
            raise Refusal(404)

    github.forge.before = hide
    publish(github, [mutant()])
    assert (len(github.forge.inline), github.pull.problem) == (1, "")
    github.forge.before = refuse(404)
    github.visit()
    assert "the repository's name" in github.pull.problem


def test_a_forge_that_takes_no_connection(scene, mutant):
    scene.forge.stop()
    publish(scene, [mutant()])
    assert (scene.states, "cannot be reached" in scene.pull.problem) == (["done"], True)
    assert scene.pull.due_at is not None


def test_run_again_on_a_runs_page_stays_with_its_pull_request(github, mutant, pages):
    def run_again(run):
        return pages.post(github.project.get_absolute_url(), {"head": run.head, "base": run.base})

    github.open_with_file()
    replaced = github.pull.run
    github.push()
    lifecycle.fail(github.pull.run, CouldNotMeasure("No test ran.", "Add one."))
    run_again(replaced)
    assert github.pull.run.state == "failed"
    assert run_again(github.pull.run).url == github.pull.run.get_absolute_url()
    assert (github.pull.run.series, github.pull.run.title) == ("pull/7", "Ship free")
    github.finish([mutant()])
    github.visit()
    assert (len(github.forge.inline), github.forge.statuses[-1]["state"]) == (1, "success")


def test_a_pull_request_closed_before_its_comments_gets_them_when_reopened(scene, mutant):
    scene.open_with_file()
    scene.finish([mutant()])
    scene.change("closed", state="closed")
    scene.visit()
    assert scene.forge.comments == []
    scene.change("reopened", state="open")
    scene.visit()
    assert (len(scene.forge.inline), len(scene.forge.summaries), scene.states) == (1, 1, ["done"])


@pytest.mark.parametrize("moved_on", [{"run": None}, {"is_open": False}])
@pytest.mark.parametrize("line", [2, 99])
def test_a_push_or_a_close_during_a_visit_stops_its_posts(github, mutant, monkeypatch, moved_on, line):
    line_remarks = GitHub.line_remarks

    def move_on(forge, number):
        PullRequest.objects.update(**moved_on)
        return line_remarks(forge, number)

    monkeypatch.setattr(GitHub, "line_remarks", move_on)
    publish(github, [mutant(line)])
    assert github.forge.comments == []
