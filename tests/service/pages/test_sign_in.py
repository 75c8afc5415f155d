def test_signing_in_leads_back_and_signing_out_ends_it(client, member):
    answer = client.post("/sign-in/", {"username": "ada", "password": "a long password", "next": "/tokens/"})
    assert answer.url == "/tokens/"
    assert client.get("/sign-out/").status_code == 405
    assert client.get("/").status_code == 200
    client.post("/sign-out/")
    assert client.get("/").status_code == 302


def test_a_wrong_password_says_so(client, member):
    answer = client.post("/sign-in/", {"username": "ada", "password": "wrong"})
    assert "correct username and password" in answer.text
    assert client.get("/").status_code == 302
