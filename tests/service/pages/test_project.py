from mutweb.review import votes
from mutweb.review.models import Choice
from tests.service.builders import finished_run, mutant


def test_the_form_starts_a_run(pages, project, member):
    answer = pages.post(project.get_absolute_url(), {"head": "shipping", "base": "main"})
    run = project.runs.get()
    assert (answer.url, run.head, run.base) == (run.get_absolute_url(), "shipping", "main")
    assert run.submitted_by == member


def test_a_bad_ref_or_another_team_starts_nothing(pages, pages_as, outsider, project):
    assert "is not a git ref" in pages.post(project.get_absolute_url(), {"head": "--all"}).text
    assert pages_as(outsider).post(project.get_absolute_url(), {"head": "main"}).status_code == 404
    assert not project.runs.exists()


def test_it_shows_weights(pages, project, member):
    text = pages.get(project.get_absolute_url()).text
    assert "No votes yet" in text
    votes.cast(finished_run(project, [mutant()]).findings.get(), member, Choice.NOT_USEFUL)
    assert ">0.80<" in pages.get(project.get_absolute_url()).text
