import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from mutweb.accounts import passwords, teams
from mutweb.accounts.models import ApiToken, Invitation, Membership


@pytest.fixture
def owned(member):
    return teams.create("Checkout", member)


def invite(pages, team, **fields):
    text = pages.post(
        f"/teams/{team.pk}/invitations/", {"role": "viewer", "days": 7, "uses": 1} | fields
    ).text
    return re.search(r"http://testserver(/join/[\w-]+/)", text)[1]


def sign_up(link, name):
    return Client().post(
        link, {"username": name, "password1": "a long password", "password2": "a long password"}
    )


def test_a_link_admits_as_many_as_it_says_and_is_audited(owned, pages, api):
    link = invite(pages, owned)
    assert link.split("/")[2] not in str(Invitation.objects.values().get())
    assert "taken" in sign_up(link, "ADA").text
    assert [sign_up(link, name).status_code for name in ("bo", "cy")] == [302, 404]
    assert Membership.objects.get(user__username="bo").role == "viewer"
    events = api.get(f"/api/v1/teams/{owned.pk}/audit/?action=invitation").json()["results"]
    assert [(each["actor"], each["action"]) for each in events] == [
        ("bo", "invitation.accepted"),
        ("ada", "invitation.created"),
    ]


def test_a_link_expires_and_never_lowers_a_role(owned, pages, member):
    link = invite(pages, owned)
    pages.post(link)
    assert (Membership.objects.get(user=member).role, Invitation.objects.get().uses_left) == ("owner", 1)
    Invitation.objects.update(expires_at=timezone.now())
    assert sign_up(link, "bo").status_code == 404


def test_a_team_keeps_an_owner_and_nobody_gives_more_than_they_have(owned, api, api_as, member, outsider):
    members = f"/api/v1/teams/{owned.pk}/members/"
    assert api.delete(f"{members}{member.pk}/").status_code == 409
    assert api.patch(f"{members}{member.pk}/", {"role": "viewer"}).status_code == 409
    api.post(members, {"username": "eve"})
    assert api_as(outsider).post(members, {"username": "eve", "role": "owner"}).status_code == 403
    api.patch(f"{members}{outsider.pk}/", {"role": "owner"})
    assert api.delete(f"{members}{member.pk}/").status_code == 204
    assert api.get(members).status_code == 404


def test_a_token_is_hashed_expires_and_can_be_revoked(api):
    made = api.post("/api/v1/tokens/", {"name": "CI", "days": 1}).json()
    client = APIClient(HTTP_AUTHORIZATION=f"Bearer {made['token']}")
    assert made["token"] not in str(list(ApiToken.objects.values()))
    child = client.post("/api/v1/tokens/", {"name": "child"}).json()
    assert child["expires_at"] == made["expires_at"]
    assert api.delete(f"/api/v1/tokens/{child['id']}/").status_code == 204
    assert APIClient(HTTP_AUTHORIZATION=f"Bearer {child['token']}").get("/api/v1/account/").status_code == 401
    ApiToken.objects.filter(pk=made["id"]).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get("/api/v1/account/").status_code == 401


def test_guessing_a_password_is_cut_short(client, member):
    tries = ["wrong"] * passwords.MOST_ATTEMPTS + ["a long password"]
    statuses = [client.post("/sign-in/", {"username": "ada", "password": each}).status_code for each in tries]
    assert statuses == [200] * passwords.MOST_ATTEMPTS + [429]
