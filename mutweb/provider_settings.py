"""Sign-in providers, from the environment. django-allauth is loaded only when there is one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

#: By the key in our addresses and variables: the name, the usual server, and django-allauth's name.
_KINDS = {
    "github": ("GitHub", "https://github.com", "github"),
    "gitlab": ("GitLab", "https://gitlab.com", "gitlab"),
    "oidc": ("OpenID Connect", "", "openid_connect"),
}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

APPS = [
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    *(f"allauth.socialaccount.providers.{kind}" for _, _, kind in _KINDS.values()),
]
MIDDLEWARE = ["allauth.account.middleware.AccountMiddleware"]


@dataclass(frozen=True)
class Provider:
    key: str
    name: str
    url: str
    client_id: str
    secret: str = field(repr=False)


def providers_from(environment: Mapping[str, str]) -> dict[str, Provider]:
    found = {}
    for key, (name, usual_url, _) in _KINDS.items():
        prefix = f"MUTWEB_{key.upper()}_"
        parts = ("CLIENT_ID", "CLIENT_SECRET", "URL", "NAME")
        given = {part: environment.get(prefix + part, "").strip() for part in parts}
        if not (given["CLIENT_ID"] or given["CLIENT_SECRET"]):
            continue
        given["NAME"] = given["NAME"] or name
        url = (given["URL"] or usual_url).rstrip("/")
        given["URL"] = url = url.removesuffix("/.well-known/openid-configuration")
        if missing := [prefix + part for part in parts if not given[part]]:
            raise ValueError(f"signing in through {name} also needs {' and '.join(missing)}.")
        # Only TLS tells a provider's answers from anyone else's.
        address = urlsplit(url)
        schemes = ("https", "http") if address.hostname in _LOOPBACK else ("https",)
        if not address.hostname or address.scheme not in schemes:
            raise ValueError(f"{prefix}URL must be an https address.")
        found[key] = Provider(key, given["NAME"], url, given["CLIENT_ID"], given["CLIENT_SECRET"])
    return found


def for_allauth(providers: Mapping[str, Provider]) -> dict[str, Any]:
    return {
        _KINDS[key][2]: {
            "APP": {
                "provider_id": key,
                "name": each.name,
                "client_id": each.client_id,
                "secret": each.secret,
                "settings": {"server_url": each.url, "gitlab_url": each.url, "oauth_pkce_enabled": True},
            }
        }
        for key, each in providers.items()
    }
