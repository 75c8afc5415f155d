"""Runs git for a scratch clone, within limits on time and size, and without showing its token."""

import os
import re
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mutweb_engine.addresses import PrivateAddress
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.request import OnProgress, Progress
from mutweb_engine.sandbox import Sandbox, files, start
from mutweb_engine.sandbox.limits import MB
from mutweb_engine.sandbox.policy import Network
from mutweb_engine.sandbox.process import Launch, tail

# People paste a password unescaped, so it may hold "@" or "/". An ssh URL's bare user name is no secret.
_CREDENTIALS = re.compile(
    r"(?:(?<=http://)|(?<=https://))[^/\s]+@|(?<=://)[^/\s:\[]++:(?!\d*/)\S{1,2000}@", re.IGNORECASE
)
# Other GIT_ variables, such as GIT_DIR, would point git at some other repository.
_KEPT_GIT_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")
_KEPT_IN_A_SANDBOX = ("PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR")
_SETTINGS = {"core.hooksPath": os.devnull, "core.autocrlf": "false", "clone.defaultRemoteName": "origin"}
_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "file:http:https:ssh",
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "SSH_ASKPASS_REQUIRE": "never",
}
_REMOTE_COMMANDS = ("clone", "fetch", "lfs", "ls-remote")
_GROWING_COMMANDS = (*_REMOTE_COMMANDS, "checkout")
_MAX_ERROR_BYTES = 20_000


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


class GitFailed(CouldNotMeasure):
    def __init__(self, command: str, output: str) -> None:
        super().__init__(
            f"git {command} failed.", "Read git's message, mend what it names, and run again.", output
        )


@dataclass(frozen=True, repr=False)
class Git:
    directory: Path
    on_progress: OnProgress
    timeout_seconds: float
    secret: str
    sandbox: Sandbox
    #: Talk to the server from inside the sandbox, which has no key, no helper and no private address.
    confined: bool

    def run(self, command: str, *arguments: str, settings: Mapping[str, str] | None = None) -> bytes:
        sandbox = None
        if self.confined and command in _REMOTE_COMMANDS:
            sandbox = replace(self.sandbox, network=self.sandbox.network or Network()).writing(self.directory)
        environment = _environment(_SETTINGS | dict(settings or {}), confined=sandbox is not None)
        stored = sum(map(files.size, self.sandbox.writable))
        deadline = time.monotonic() + self.timeout_seconds
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                launch = Launch(["git", command, *arguments], self.directory, environment, output, errors)
                process = start(launch, sandbox)
            except FileNotFoundError:
                raise CouldNotMeasure("git is not installed.", "Install git and run again.") from None
            try:
                status = None
                while status is None:
                    if time.monotonic() > deadline:
                        raise CouldNotMeasure(
                            f"git {command} did not finish in {self.timeout_seconds} seconds.",
                            "Check that the repository's server answers, and run again.",
                        )
                    self.on_progress(Progress("Fetching the repository"))
                    status = process.wait(1)
                    if command in _GROWING_COMMANDS:
                        self._check_size(stored)
            finally:
                process.kill()
            if status and process.refused:
                raise PrivateAddress(process.refused[0])
            if status:
                said = without_credentials(process.excess or tail(errors, _MAX_ERROR_BYTES))
                raise GitFailed(command, said.replace(self.secret, "...") if self.secret else said)
            output.seek(0)
            return output.read()

    def _check_size(self, stored: int) -> None:
        """`stored` is what earlier jobs left in the folders that git shares with them."""
        limits = self.sandbox.limits
        if sum(map(files.size, [self.directory, *self.sandbox.writable])) - stored > limits.clone_mb * MB:
            raise CouldNotMeasure(
                f"The repository's history and files pass {limits.describe('clone_mb')}.",
                "Ask an administrator to raise that limit.",
            )


def _environment(settings: Mapping[str, str], confined: bool) -> dict[str, str]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if (
            name in _KEPT_IN_A_SANDBOX
            if confined
            else not name.startswith("GIT_") or name.startswith(_KEPT_GIT_VARIABLES)
        )
    }
    # Settings go by the environment, which other users cannot read as they can a command line.
    for index, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment | _VARIABLES | {"GIT_CONFIG_COUNT": str(len(settings))}
