from mutweb.accounts.models import ApiToken, User
from mutweb_contract.findings import Status
from tests.service.builders import finished_run, mutant


def test_whoever_makes_a_team_is_in_it(api, outsider):
    made = api.post("/api/v1/teams/", {"name": "Search"})
    assert made.status_code == 201
    assert api.get("/api/v1/teams/").json()["results"] == [{"id": made.json()["id"], "name": "Search"}]


def test_a_team_needs_a_name(api):
    assert "name" in api.post("/api/v1/teams/", {"name": ""}).json()


def test_an_administrator_makes_a_new_member_whose_token_works(api_as, administrator, team, client):
    body = {"username": "bob", "password": "correct horse"}
    token = api_as(administrator).post(f"/api/v1/teams/{team.pk}/members/", body).json()["token"]
    listed = client.get(f"/api/v1/teams/{team.pk}/members/", headers={"Authorization": f"Bearer {token}"})
    assert [each["username"] for each in listed.json()["results"]] == ["ada", "bob"]
    assert client.login(**body)
    assert token not in str(list(ApiToken.objects.values()))


def test_a_member_adds_an_existing_user_and_gets_no_token(api, team, outsider):
    answers = [api.post(f"/api/v1/teams/{team.pk}/members/", {"username": "eve"}) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 200]
    assert answers[0].json() == {"id": outsider.pk, "username": "eve"}


def test_adding_a_user_cannot_set_their_password(api, team, outsider):
    body = {"username": "eve", "password": "correct horse"}
    assert api.post(f"/api/v1/teams/{team.pk}/members/", body).status_code == 400


def test_a_member_cannot_make_a_user(api, team):
    assert api.post(f"/api/v1/teams/{team.pk}/members/", {"username": "bob"}).status_code == 403
    assert not User.objects.filter(username="bob").exists()


def test_scores_come_from_whole_project_runs_alone(api, team, project):
    url = f"/api/v1/teams/{team.pk}/scores/"
    assert api.get(url).json()["projects"][0]["test_strength"] is None

    finished_run(project, [mutant(1)], base="")
    finished_run(project, [mutant(1), mutant(2, Status.KILLED)], base="")
    finished_run(project, [mutant(2, Status.KILLED)], base="main")
    scores = api.get(url).json()
    assert [(each["id"], each["test_strength"]) for each in scores["projects"]] == [(project.pk, 50)]
    assert [each["test_strength"] for each in scores["history"]] == [0, 50]
