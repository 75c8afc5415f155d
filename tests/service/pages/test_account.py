NEW = "another long password"


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(member, pages_as):
    here, elsewhere = pages_as(member), pages_as(member)
    typed = {"new_password1": NEW, "new_password2": NEW}
    assert here.post("/account/", typed | {"old_password": "wrong"}).status_code == 400
    assert elsewhere.get("/account/").status_code == 200
    here.post("/account/", typed | {"old_password": "a long password"})
    assert [each.get("/account/").status_code for each in (here, elsewhere)] == [200, 302]
    member.refresh_from_db()
    assert member.check_password(NEW)


def test_the_api_changes_a_password_likewise(member, api):
    for old, status in [("wrong", 400), ("a long password", 204)]:
        answer = api.post("/api/v1/account/password/", {"old_password": old, "new_password": NEW})
        member.refresh_from_db()
        assert (answer.status_code, member.check_password(NEW)) == (status, status == 204)


def test_the_last_way_to_sign_in_cannot_be_unlinked(outsider, pages_as):
    identity = outsider.identities.create(provider="github", server="https://github.example", subject="1")
    pages, address = pages_as(outsider), f"/account/identities/{identity.pk}/unlink/"
    assert "no way left to sign in" in pages.post(address, follow=True).text
    assert outsider.identities.exists()
    pages.post("/account/", {"new_password1": NEW, "new_password2": NEW})
    pages.post(address)
    assert not outsider.identities.exists()
