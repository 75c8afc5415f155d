import pytest

from mutweb_engine.catalog import OPERATORS

URL = "https://git.invalid/shop.git"


def create(api, team, **fields):
    return api.post("/api/v1/projects/", {"team": team.pk, "name": "shop", "repository": URL} | fields)


def test_a_members_project_is_not_trusted_even_when_it_asks(api, team):
    made = create(api, team, trusted=True).json()
    assert (made["team"], made["trusted"], made["webhook_url"]) == (team.pk, False, None)
    assert api.get(f"/api/v1/projects/{made['id']}/").json() == made


@pytest.mark.parametrize(
    "fields", [{"repository": "/srv/a"}, {"repository": "file:///a"}, {"python": "/a/py"}]
)
def test_local_paths_and_interpreters_are_for_administrators(api, api_as, administrator, team, fields):
    assert create(api, team, **fields).status_code == 403
    assert create(api_as(administrator), team, **fields).json()["trusted"]


@pytest.mark.parametrize(
    "fields",
    [{"repository": "--help"}, {"repository": "../a"}, {"name": "x" * 101}, {"forge": {"kind": "gitea"}}],
)
def test_a_bad_field_is_named(api, team, fields):
    answer = create(api, team, **fields)
    assert (answer.status_code, answer.json().keys()) == (400, fields.keys())


def test_a_password_in_the_address_is_never_shown(api, team):
    assert create(api, team, repository="https://me:hunter2@git.invalid/shop.git").json()["repository"] == URL


def test_no_project_in_another_team(api_as, outsider, team):
    assert create(api_as(outsider), team).status_code == 404


def test_the_list_holds_only_ones_own(api, api_as, outsider, project):
    assert [client.get("/api/v1/projects/").json()["count"] for client in (api, api_as(outsider))] == [1, 0]


def test_every_operator_starts_at_one(api, project):
    listed = api.get(f"/api/v1/projects/{project.pk}/operators/").json()
    assert {each["operator"]: each["weight"] for each in listed} == dict.fromkeys(OPERATORS, 1)


def test_an_administrator_can_withhold_trust_and_a_form_does_not(api_as, administrator, team):
    api, fields = api_as(administrator), {"team": team.pk, "name": "shop", "repository": URL}
    assert not create(api, team, trusted=False).json()["trusted"]
    assert api.post("/api/v1/projects/", fields, format="multipart").json()["trusted"]


def test_a_project_is_renamed_but_stays_in_its_team(api, api_as, outsider, project):
    route = f"/api/v1/projects/{project.pk}/"
    assert api.patch(route, {"name": "store"}, format="multipart").json()["name"] == "store"
    assert api.patch(route, {"team": outsider.teams.get().pk}).status_code == 400
    assert api.patch(route, {"repository": URL}).status_code == 403
    assert api_as(outsider).patch(route, {"name": "mine"}).status_code == 404
