"""A GitHub App's installation tokens. They last an hour, and are kept only in memory."""

import time

import jwt
from pydantic import BaseModel, Field

from mutweb.forges import fields
from mutweb.forges.base import shaped
from mutweb.forges.http import Api
from mutweb.forges.models import Connection
from mutweb.projects import encryption

#: A token is given up while it still has time for the longest clone.
_SPARE_SECONDS = 15 * 60

_tokens: dict[tuple[object, ...], tuple[str, float]] = {}


class _Grant(BaseModel):
    token: str = Field(pattern=r"^[!-~]+$")
    expires_at: fields.Moment = None


def headers(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}


def installation_token(connection: Connection, api: Api) -> str:
    key = _key(connection)
    token, ends_at = _tokens.get(key, ("", 0.0))
    if time.time() > ends_at - _SPARE_SECONDS:
        grant = _ask(connection, api)
        token = grant.token
        _tokens[key] = token, grant.expires_at.timestamp() if grant.expires_at else 0.0
    return token


def forget_token(connection: Connection) -> None:
    _tokens.pop(_key(connection), None)


def _key(connection: Connection) -> tuple[object, ...]:
    return connection.pk, connection.installation_id, connection.encrypted_private_key


def _ask(connection: Connection, api: Api) -> _Grant:
    now = int(time.time())
    # Both ends allow for a clock that is a minute off.
    claims = {"iss": connection.app_id, "iat": now - 60, "exp": now + 9 * 60}
    as_app = headers(jwt.encode(claims, encryption.decrypt(connection.encrypted_private_key), "RS256"))
    installation = connection.installation_id
    if not installation:
        found = api.call("GET", f"/repos/{connection.repository}/installation", as_app)
        installation = shaped(fields.Identified, found).id
    only = {"repositories": [connection.repository.partition("/")[2]]}
    return shaped(_Grant, api.call("POST", f"/app/installations/{installation}/access_tokens", as_app, only))
