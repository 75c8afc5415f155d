import pytest

from tests.service.builders import HTMX, finished_run, mutant


@pytest.fixture
def finding(project):
    return finished_run(project, [mutant()]).findings.get()


def vote(pages, finding, choice, headers=None, **fields):
    return pages.post(f"/findings/{finding.pk}/vote/", {"vote": choice, **fields}, headers=headers)


def test_without_javascript_it_returns_to_the_card(pages, finding, member):
    answer = vote(pages, finding, "please_fix")
    assert answer.url == f"/runs/{finding.run_id}/#finding-{finding.pk}"
    assert member.votes.get().choice == "please_fix"
    assert 'value="please_fix" aria-pressed="true"' in pages.get(answer.url).text


def test_htmx_gets_just_the_buttons(pages, finding, member):
    text = vote(pages, finding, "not_useful", HTMX).text
    assert text.startswith("<form")
    assert 'value="not_useful" aria-pressed="true"' in text
    assert 'aria-pressed="true"' not in vote(pages, finding, "undo", HTMX).text
    assert not member.votes.exists()


@pytest.mark.parametrize("elsewhere", ["https://other.invalid/", "//other.invalid/", "home"])
def test_it_never_leads_off_the_site(pages, finding, elsewhere):
    assert vote(pages, finding, "please_fix", next=elsewhere).url.startswith("/runs/")


def test_a_get_or_an_unknown_choice_casts_nothing(pages, finding, member):
    assert pages.get(f"/findings/{finding.pk}/vote/?vote=please_fix").status_code == 405
    assert vote(pages, finding, "maybe").status_code == 400
    assert not member.votes.exists()


def test_not_useful_then_offers_a_reason(pages, finding, member):
    assert 'name="reason"' not in vote(pages, finding, "please_fix", HTMX).text
    assert 'name="reason"' in vote(pages, finding, "not_useful", HTMX).text
    assert 'value="&quot;&gt;Noise"' in vote(pages, finding, "not_useful", HTMX, reason='">Noise').text
    assert vote(pages, finding, "not_useful", reason="x" * 501).status_code == 400
    assert member.votes.get().reason == '">Noise'
