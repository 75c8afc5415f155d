from tests.service.builders import finished_run


def test_a_newcomer_is_told_what_to_do(pages):
    text = pages.get("/").text
    assert "You are in no team" in text
    assert 'href="/connect/"' in text


def test_only_ones_own_projects_and_runs_are_listed(pages, pages_as, outsider, project):
    run = finished_run(project)
    for shown in (project, run):
        assert shown.get_absolute_url() in pages.get("/").text
        assert shown.get_absolute_url() not in pages_as(outsider).get("/").text
