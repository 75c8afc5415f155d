"""The `forge` field of a project."""

import math
import re
from typing import Any

import httpx
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from mutweb import limits
from mutweb.forges import pulls
from mutweb.forges.kinds import FORGES
from mutweb.forges.models import Connection, Kind
from mutweb.projects import encryption
from mutweb.projects.models import Project

_SECRETS = ("token", "private_key", "webhook_secret")
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d+)?(/[^\s?#]*)?")
_NAME = r"(?!\.\.?(?:/|\Z))[A-Za-z0-9_.-]+"


class ConnectionSerializer(serializers.ModelSerializer[Connection]):
    repository = serializers.RegexField(
        rf"^{_NAME}(/{_NAME})+\Z",
        max_length=limits.REF_CHARACTERS,
        error_messages={"invalid": "Give it as owner/name."},
    )
    token = serializers.RegexField(
        r"^[!-~]+\Z",
        max_length=limits.SECRET_CHARACTERS,
        write_only=True,
        required=False,
        error_messages={"invalid": "A token is printable ASCII, with no spaces."},
    )
    private_key = serializers.CharField(max_length=limits.SECRET_CHARACTERS, write_only=True, required=False)
    webhook_secret = serializers.CharField(
        max_length=limits.SECRET_CHARACTERS, write_only=True, trim_whitespace=False
    )
    threshold = serializers.FloatField(min_value=0, max_value=100, required=False, allow_null=True)

    class Meta:
        model = Connection
        read_only_fields = ["last_delivery_at"]
        fields = [
            *("kind", "url", "repository", "app_id", "installation_id", "silent", "drafts", "threshold"),
            *_SECRETS,
            *read_only_fields,
        ]
        extra_kwargs = {"url": {"required": False}}

    def validate_url(self, url: str) -> str:
        try:
            parsed = httpx.URL(url)
            if _ADDRESS.fullmatch(url) and parsed.host and (parsed.port or 0) < 2**16:
                return url.rstrip("/")
        except (httpx.InvalidURL, UnicodeError):
            pass
        raise ValidationError("Give the forge's http or https address, with no password in it.")

    def validate_private_key(self, pem: str) -> str:
        try:
            if isinstance(load_pem_private_key(pem.encode(), password=None), RSAPrivateKey):
                return pem
        except (ValueError, TypeError, UnsupportedAlgorithm):
            pass
        raise ValidationError("Give the whole text of the App's .pem file.")

    def validate_threshold(self, threshold: float | None) -> float | None:
        if threshold is not None and math.isnan(threshold):
            raise ValidationError("Give a percentage.")
        return threshold

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        stored = self.instance
        kind = attrs.get("kind") or (stored.kind if stored else "")
        if stored and kind != stored.kind:
            raise ValidationError({"kind": ["It cannot change. Set forge to null, then connect again."]})
        if not stored and not attrs.setdefault("url", FORGES[kind].default_url):
            raise ValidationError({"url": ["This field is required."]})
        if "token" in attrs:
            if attrs.get("app_id") or "private_key" in attrs:
                raise ValidationError({"token": ["Give a token or an App, not both."]})
            return attrs | {"app_id": "", "installation_id": None, "private_key": ""}
        if "private_key" in attrs:
            if kind != Kind.GITHUB or not attrs.get("app_id", stored and stored.app_id):
                raise ValidationError({"private_key": ["It is for a GitHub App, and goes with app_id."]})
            return attrs | {"token": ""}
        # Else a member could have the stored token sent to a server of their own.
        if not stored or self.context["repository_moves"] or self.moves(attrs):
            raise ValidationError({"token": ["Give the token, or a GitHub App's app_id and private_key."]})
        return attrs

    def moves(self, attrs: dict[str, Any]) -> bool:
        """Whether they point the connection somewhere new."""
        names = ("url", "repository", "app_id", "installation_id")
        return any(attrs[name] != getattr(self.instance, name, None) for name in names if name in attrs)

    def store(self, project: Project, site_url: str) -> None:
        connection = self.instance or Connection(project=project, site_url=site_url)
        if self.instance and self.moves(self.validated_data):
            # In another repository the same numbers are other people's pull requests.
            connection.pulls.update(approved_by="")
        for name, value in self.validated_data.items():
            if name in _SECRETS:
                setattr(connection, f"encrypted_{name}", encryption.encrypt(value))
            else:
                setattr(connection, name, value)
        connection.save()
        pulls.apply_options(connection)
