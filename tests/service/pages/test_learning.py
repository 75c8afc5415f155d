"""The pages on operators and rules."""

from mutweb.render.tags import with_code
from mutweb_engine import catalog
from tests.service.builders import finished_run, mutant, reject

MARKUP = "<img src=x>"


def test_an_operator_shows_its_votes_weight_and_history(pages, project, member):
    url = f"/projects/{project.pk}/operators/"
    assert "No recent votes" in pages.get(f"{url}?name=relational").text
    reject(project, member, [mutant(line, context="condition") for line in (1, 2, 3, 4)], MARKUP)
    assert f"{url}?name=relational" in pages.get(url).text
    text = pages.get(f"{url}?name=relational").text
    for part in ("weight 0.50", "went from 1.00 to 0.50", "<code>condition</code>", "shop.py:4", "&lt;img"):
        assert part in text
    assert MARKUP not in text
    project.runs.all().delete()
    assert pages.get(f"{url}?name=relational").text.count("&lt;img") == 4
    assert pages.get(f"{url}?name=unknown%00").status_code == 404


def test_a_proposal_is_accepted_with_one_click_and_withdrawn_with_another(pages, project, member):
    url, rule = f"/projects/{project.pk}/rules/", {"operator": "", "context": "", "callee": MARKUP}
    assert pages.post(url, {"decision": "accept", **rule}).status_code == 409
    assert pages.post(url, rule).status_code == 400
    reject(project, member, [mutant(line, callee=MARKUP) for line in (1, 2, 3)], MARKUP)
    assert url in pages.get(finished_run(project).get_absolute_url()).text
    assert 'value="accept"' in pages.get(project.get_absolute_url()).text

    text = pages.post(url, {"decision": "accept", **rule}, follow=True).text
    assert ('value="withdraw"' in text, 'value="accept"' in text, MARKUP in text) == (True, False, False)
    assert project.accepted_rules.get().accepted_by == member

    text = pages.post(url, {"decision": "withdraw", **rule}, follow=True).text
    assert ('value="withdraw"' in text, 'value="accept"' in text, MARKUP in text) == (False, True, False)


def test_the_reference_gives_every_rule(pages):
    text = pages.get("/rules/").text
    assert catalog.RULES
    for rule in catalog.RULES.values():
        assert f'id="{rule.name}"' in text
        assert with_code(rule.explanation) in text
