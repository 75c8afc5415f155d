from mutweb import limits


def test_healthz_needs_no_token(client, db):
    assert client.get("/healthz").json() == {"database": True, "broker": True}
    assert client.post("/healthz").status_code == 405


def test_a_large_body_is_refused(api):
    assert api.post("/api/v1/teams/", {"name": "x" * limits.REQUEST_BYTES}).status_code == 413


def test_malformed_json_is_refused(api):
    assert api.post("/api/v1/teams/", "{", content_type="application/json").status_code == 400


def test_an_unknown_route_answers_in_json(api):
    assert "no such route" in api.get("/api/v1/nothing/").json()["detail"]
