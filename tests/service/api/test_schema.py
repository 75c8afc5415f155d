import os
import re
from collections import Counter

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from mutweb.accounts import tokens
from mutweb.accounts.models import Role
from mutweb.api.schema import described
from tests.service.world import API_ROUTES, World

EXAMPLES = int(os.environ.get("API_EXAMPLES", "6"))


def test_the_schema_is_valid_and_names_every_route(tmp_path, client):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert len(client.get("/api/v1/schema/").json()["paths"]) == len(API_ROUTES) - 1


@pytest.fixture
def application(db, monkeypatch):
    # Generated addresses must lead nowhere: no name resolves, and the connection test runs no git.
    monkeypatch.setattr("mutweb_engine.addresses.socket.getaddrinfo", _no_such_host)
    monkeypatch.setattr("mutweb.connecting.probe._list_refs", lambda *_: None)
    # As Django's own client does, to keep the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def _no_such_host(*_, **__):
    raise OSError


def test_schemathesis_finds_no_server_error(application):
    world = World()
    headers = {"Authorization": f"Bearer {tokens.issue(world.users[Role.OWNER], 'x')}"}
    schema = schemathesis.openapi.from_dict(described())
    schema.app = application
    real = {re.sub("<.*?>", "N", route): world.address(route).partition("?")[0] for route in API_ROUTES}
    statuses = Counter()
    for operation in (each.ok() for each in schema.get_all_operations()):
        parts = zip(
            operation.path.split("/"), real[re.sub("{.*?}", "N", operation.path)].split("/"), strict=True
        )
        ids = {name.strip("{}"): value for name, value in parts if name.startswith("{")}
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=st.one_of(modes), keeps_ids=st.integers(0, 5).map(lambda number: number == 5))
        def check(ids, case, keeps_ids):
            if not keeps_ids:
                case.path_parameters = ids
            with transaction.atomic():
                answer = case.call(headers=headers)
                transaction.set_rollback(True)
            statuses[answer.status_code] += 1
            case.validate_response(answer, checks=[not_a_server_error, response_schema_conformance])

        check(ids)
    assert statuses[200] > 40
    assert statuses[400] > 20
