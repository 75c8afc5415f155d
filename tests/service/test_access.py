"""Every route, read from the URL tables so that a new one cannot be forgotten."""

import re

import pytest
from django.test import Client

from mutweb.api import urls as api_urls
from mutweb.forges.models import Connection
from mutweb.pages import urls as page_urls
from tests.service.builders import HTMX, finished_run, mutant

API_ROUTES = [f"/api/v1/{each.pattern}" for each in api_urls.urlpatterns]
# These answer people who are not signed in, and have tests of their own.
OPEN_PAGES = ("sign-in", "sign-out", "comment-vote")
PAGE_ROUTES = [f"/{each.pattern}" for each in page_urls.urlpatterns if each.name not in OPEN_PAGES]
POST_ONLY = ("vote/", "revoke/", "approve/", "rerun/")


@pytest.fixture
def fill(project, member, api):
    run = finished_run(project, [mutant()])
    connection = Connection.objects.create(project=project, kind="gitea", url="https://forge.invalid")
    # Routes name a pull request by its number.
    pull = connection.pulls.create(pk=7, number=7)
    owned = {
        "pulls": pull,
        "teams": project.team,
        "projects": project,
        "runs": run,
        "files": run.files.get(),
        "findings": run.findings.get(),
        "tokens": member.tokens.get(),
    }
    return lambda route: re.sub(r"(\w+)/<int:\w+>", lambda part: f"{part[1]}/{owned[part[1]].pk}", route)


@pytest.mark.parametrize("route", API_ROUTES)
def test_api_route(route, fill, api, api_as, outsider, client, pages):
    url = fill(route)
    assert api.get(url).status_code == (405 if route.endswith(POST_ONLY) else 200)
    assert api.put(url).status_code == 405
    assert client.get(url).status_code == 401
    assert client.get(url, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert pages.get(url).status_code == 401
    if url != route:
        for method in {"GET", "POST", "DELETE"} & set(api.get(url)["Allow"].split(", ")):
            assert api_as(outsider).generic(method, url).status_code == 404


@pytest.mark.parametrize("route", PAGE_ROUTES)
def test_page_route(route, fill, pages, pages_as, outsider, member, client):
    url = fill(route)
    method = "POST" if route.endswith(POST_ONLY) else "GET"
    assert client.generic(method, url).url.startswith("/sign-in/?next=")
    assert client.generic(method, url, headers=HTMX)["HX-Refresh"] == "true"
    assert pages.put(url).status_code == 405
    assert pages.get(url).status_code == (200 if method == "GET" else 405)
    if url != route:
        assert pages_as(outsider).generic(method, url).status_code == 404

    without_csrf_token = Client(enforce_csrf_checks=True)
    without_csrf_token.force_login(member)
    assert without_csrf_token.post(url).status_code == 403


def test_a_disabled_users_token_stops_working(api, member):
    member.is_active = False
    member.save()
    assert api.get("/api/v1/teams/").status_code == 401
