def test_a_token_is_shown_once_and_works_until_revoked(pages, client, member):
    token = pages.post("/tokens/", {"name": "CI"}).context["new_token"]
    headers = {"Authorization": f"Bearer {token}"}
    assert client.get("/api/v1/teams/", headers=headers).status_code == 200
    assert token not in pages.get("/tokens/").text

    pages.post(f"/tokens/{member.tokens.get().pk}/revoke/")
    assert client.get("/api/v1/teams/", headers=headers).status_code == 401


def test_a_token_needs_a_name(pages, member):
    assert pages.post("/tokens/", {"name": ""}).status_code == 400
    assert not member.tokens.exists()
