"""The worker's settings for package indexes and the model hub, as a build may see them: with no password."""

import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from uv import find_uv_bin

from mutweb_engine.sandbox.policy import Relay

# uv's variable, pip's, and what separates the values of uv's. The first that is set gives both.
_SOURCES = (
    (("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"), " "),
    (("UV_INDEX",), " "),
    (("UV_EXTRA_INDEX_URL", "PIP_EXTRA_INDEX_URL"), " "),
    (("UV_FIND_LINKS", "PIP_FIND_LINKS"), ","),
    (("HF_ENDPOINT",), " "),
)
_PASSED_ON = re.compile(
    r"UV_(INDEX_STRATEGY|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT|TORCH_BACKEND|EXCLUDE_NEWER)"
    r"|PIP_(TRUSTED_HOST|DEFAULT_TIMEOUT)|HF_HUB_(?!.*(TOKEN|CACHE|OFFLINE)).*"
)
_CERTIFICATES = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
_NAMED = re.compile(r"(?:([\w.-]+)=)?(.*)")


@dataclass
class Indexes:
    variables: dict[str, str] = field(default_factory=dict)
    #: Folders of wheels, and certificates.
    paths: list[Path] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    relays: list[Relay] = field(default_factory=list)
    certificates: str | None = None

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Indexes":
        indexes = cls({name: value for name, value in environment.items() if _PASSED_ON.fullmatch(name)})
        for names, separator in _SOURCES:
            if name := next(filter(environment.get, names), None):
                given = environment[name].split(separator if name == names[0] else None)
                values = [indexes._admit(value.strip(), environment) for value in given if value.strip()]
                indexes.variables[names[0]] = separator.join(values)
                if names[-1].startswith("PIP_"):
                    indexes.variables[names[-1]] = " ".join(_NAMED.sub(r"\2", value) for value in values)
        if "UV_DEFAULT_INDEX" not in indexes.variables:
            indexes.urls += _default_index()
        if hosts := environment.get("PIP_TRUSTED_HOST"):
            indexes.variables.setdefault("UV_INSECURE_HOST", hosts)
        if name := next(filter(environment.get, _CERTIFICATES), None):
            indexes.certificates = environment[name]
            indexes.variables |= {each: environment.get(each) or environment[name] for each in _CERTIFICATES}
            indexes.paths += [Path(indexes.variables[each]) for each in _CERTIFICATES]
        return indexes

    def without_relays(self, variables: Mapping[str, str]) -> dict[str, str]:
        """For a build outside any sandbox, which has no proxy and could read the passwords anyway."""
        direct = dict(variables)
        for relay in self.relays:
            signed = relay.origin.replace(
                "://", f"://{':'.join(quote(part, '') for part in relay.credentials)}@"
            )
            direct = {
                name: value.replace(f"http://{relay.stand_in}", signed) for name, value in direct.items()
            }
        return direct

    def _admit(self, value: str, environment: Mapping[str, str]) -> str:
        """Notes what the sandbox needs for one index, and gives the spelling to use there."""
        match = _NAMED.fullmatch(value)
        assert match
        name, url = match[1], urlsplit(match[2])
        if url.scheme not in ("http", "https"):
            self.paths.append(Path(unquote(url.path)).absolute())
            return value
        prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', (name or '').upper())}"
        user = unquote(url.username or "") or environment.get(f"{prefix}_USERNAME", "")
        password = unquote(url.password or "") or environment.get(f"{prefix}_PASSWORD", "")
        origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        if not (user or password):
            self.urls.append(origin)
            return value
        relay = Relay(f"index-{len(self.relays)}.invalid", origin, (user, password))
        self.relays.append(relay)
        return (f"{name}=" if name else "") + url._replace(scheme="http", netloc=relay.stand_in).geturl()


@cache
def _default_index() -> list[str]:
    """uv's own. A company's resolver may well send its name to a mirror on a private address."""
    command = [
        find_uv_bin(),
        "pip",
        "compile",
        "-",
        "--emit-index-url",
        "--offline",
        "--no-config",
        "--no-cache",
    ]
    command += ["--no-header", "--python", sys.executable]
    printed = subprocess.run(command, input="", env={}, cwd="/", capture_output=True, text=True, check=False)
    return re.findall(r"^--index-url (\S+)", printed.stdout, re.MULTILINE)
