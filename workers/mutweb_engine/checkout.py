"""A scratch clone of a repository, by plain git. No URL or ref from a user is ever read as an option."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from mutweb_engine.errors import CouldNotMeasure, UsageError
from mutweb_engine.request import OnProgress, Progress

GIT_TIMEOUT_SECONDS = 600

_URL = re.compile(r"(https?|ssh)://([^/@\s]+@)?[\w\[][^@/\s]*(/\S*)?")
_SCP_ADDRESS = re.compile(r"\w[\w.-]*@\w[\w.-]*:[^-:\s]\S*")
_CREDENTIALS = re.compile(r"(?<=http://)[^/@\s]+@|(?<=https://)[^/@\s]+@")
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_FULL_REF = re.compile(r"refs(/\w[\w.-]*)+")
_SUBMODULE_MODE = "160000"
# Other GIT_ variables, such as GIT_DIR, would point git at some other repository.
_KEPT_GIT_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")


def is_local(repository: str) -> bool:
    return repository.startswith(("/", "file:///"))


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def check_repository(repository: str) -> None:
    known = is_local(repository) or _URL.fullmatch(repository) or _SCP_ADDRESS.fullmatch(repository)
    if not known or not repository.isprintable():
        raise UsageError(
            f"{without_credentials(repository)!r} is not the address of a git repository.",
            "Give an http, https or ssh URL, or an absolute path.",
        )


def check_ref(ref: str) -> None:
    if not ref or ref.startswith("-") or not ref.isprintable():
        raise UsageError(f"{ref!r} is not a git ref.", "Give a branch, a tag or a commit.")


@dataclass(frozen=True)
class Access:
    #: The value of an HTTP Authorization header, for the repository's own host.
    authorization: str = field(default="", repr=False)
    #: Refs to fetch besides branches and tags, such as refs/pull/7/head.
    refs: Sequence[str] = ()
    #: Refuse the server's own files, keys and private addresses.
    public_only: bool = False


_ANONYMOUS = Access()


@dataclass(frozen=True)
class ChangedFile:
    path: str
    old_path: str
    #: git's letter: A, D, M, R or T.
    status: str
    added: int
    removed: int
    #: False for a binary file or a submodule.
    is_text: bool
    #: None on the side where the file does not exist.
    old_blob: str | None
    new_blob: str | None


class _GitFailed(CouldNotMeasure):
    def __init__(self, command: str, output: str) -> None:
        super().__init__(
            f"git {command} failed.", "Read git's message, mend what it names, and run again.", output
        )


class Checkout:
    def __init__(
        self, repository: str, directory: Path, on_progress: OnProgress, access: Access = _ANONYMOUS
    ) -> None:
        check_repository(repository)
        for ref in access.refs:
            if not _FULL_REF.fullmatch(ref):
                raise UsageError(f"{ref!r} is not a git ref.", "Give a full name, such as refs/pull/7/head.")
        self._access = access
        self.repository = repository
        self.directory = directory
        self._on_progress = on_progress

    @classmethod
    def clone(
        cls, repository: str, directory: Path, on_progress: OnProgress, access: Access = _ANONYMOUS
    ) -> "Checkout":
        """Fetch every branch and tag into `directory`, whose work tree stays empty until `switch_to`."""
        checkout = cls(repository, directory, on_progress, access)
        directory.mkdir(parents=True, exist_ok=True)
        try:
            # A bare clone keeps each branch under its own name, so `topic~1` means what it does upstream.
            checkout._git("clone", "--bare", "--no-hardlinks", "--template=", "--", repository, ".git")
        except _GitFailed as failure:
            if "returned error: 30" in failure.output and not repository.endswith(".git"):
                # GitLab redirects to this spelling, and a redirect is not followed with a token.
                return cls.clone(f"{repository.rstrip('/')}.git", directory, on_progress, access)
            raise UsageError(
                f"{without_credentials(repository)} is not a git repository that can be read from here.",
                "Check the address, and that the worker can read it without a password prompt.",
                failure.output,
            ) from None
        checkout._git("config", "core.bare", "false")
        # The address may hold a password, and tested code can read the clone.
        checkout._git("config", "--remove-section", "remote.origin")
        for ref in access.refs:
            # A forge makes these late and prunes them; `resolve` then asks for the commit itself.
            with contextlib.suppress(_GitFailed):
                checkout._git("fetch", "--no-write-fetch-head", "--", repository, f"+{ref}:{ref}")
        return checkout

    def resolve(self, ref: str) -> str:
        """The commit that a branch, a tag, a commit id or a form such as `HEAD~1` names."""
        check_ref(ref)
        try:
            return self._commit_of(ref) or self._fetch_commit(ref)
        except (_GitFailed, LookupError):
            raise UsageError(
                f"The repository has no branch, tag or commit named {ref!r}.",
                "Check the spelling, and that it has been pushed.",
            ) from None

    def merge_base(self, base: str, head: str) -> str:
        try:
            return self._git("merge-base", "--end-of-options", base, head).decode().strip()
        except _GitFailed:
            raise UsageError(
                "The base and the head share no history.", "Give as base the branch that the head came from."
            ) from None

    def switch_to(self, commit: str) -> None:
        self._git("checkout", "--quiet", "--force", "--detach", self.resolve(commit), "--")

    def subject(self, commit: str) -> str:
        output = self._git("log", "-1", "--no-show-signature", "--format=%s", "--end-of-options", commit)
        return output.decode(errors="replace").strip()

    def changed_files(self, base: str, head: str) -> list[ChangedFile]:
        def fields(form: str) -> list[str]:
            output = self._git("diff-tree", "-r", "-z", "-M", form, "--end-of-options", base, head)
            return os.fsdecode(output).split("\0")[:-1]

        entries, counts = iter(fields("--raw")), iter(fields("--numstat"))
        files = []
        for entry in entries:
            old_mode, new_mode, old_blob, new_blob, status = entry.removeprefix(":").split()
            added, removed, _ = next(counts).split("\t", 2)
            path = old_path = next(entries)
            if status.startswith("R"):
                path = next(entries)
                next(counts), next(counts)  # Both paths again.
            is_text = added != "-" and _SUBMODULE_MODE not in (old_mode, new_mode)
            files.append(
                ChangedFile(
                    path=path,
                    old_path=old_path,
                    status=status[0],
                    added=int(added) if is_text else 0,
                    removed=int(removed) if is_text else 0,
                    is_text=is_text,
                    old_blob=None if status == "A" else old_blob,
                    new_blob=None if status == "D" else new_blob,
                )
            )
        return files

    def hunks(self, file: ChangedFile) -> str:
        """A text file's unified diff, without the header that names it."""
        blobs = file.old_blob or self._empty_blob, file.new_blob or self._empty_blob
        options = "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3"
        patch = self._git("diff", *options, *blobs, "--").decode(errors="replace")
        _, marker, rest = patch.partition("\n@@ ")
        return f"@@ {rest}" if marker else ""

    def read(self, blob: str, max_bytes: int) -> str | None:
        """The text of a blob id or of `COMMIT:PATH`. None when it is missing or too large."""
        try:
            if int(self._git("cat-file", "-s", "--end-of-options", blob)) > max_bytes:
                return None
            return self._git("cat-file", "--end-of-options", "blob", blob).decode(errors="replace")
        except _GitFailed:
            return None

    @cached_property
    def _empty_blob(self) -> str:
        return self._git("hash-object", "-w", "--stdin").decode().strip()

    def _commit_of(self, ref: str) -> str | None:
        try:
            output = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except _GitFailed:
            return None
        commit = output.decode().strip()
        return commit if _COMMIT.fullmatch(commit) else None

    def _fetch_commit(self, ref: str) -> str:
        """A commit that no branch or tag reaches is not cloned, but most servers give it when asked."""
        if not _COMMIT.fullmatch(ref):
            raise LookupError(ref)
        self._git("fetch", "--no-write-fetch-head", "--", self.repository, ref)
        if commit := self._commit_of(ref):
            return commit
        raise LookupError(ref)

    def _settings(self) -> dict[str, str]:
        settings = {
            "core.hooksPath": os.devnull,
            "core.autocrlf": "false",
            "clone.defaultRemoteName": "origin",
        }
        if self._access.authorization and self.repository.startswith("http"):
            address = urlsplit(without_credentials(self.repository))
            header = f"Authorization: {self._access.authorization}"
            settings[f"http.{address.scheme}://{address.netloc}/.extraHeader"] = header
            # git would send the header on to wherever the first answer points.
            settings["http.followRedirects"] = "false"
        return settings

    def _redacted(self, output: bytes) -> str:
        text = without_credentials(output.decode(errors="replace"))
        secret = self._access.authorization.rpartition(" ")[2]
        return text.replace(secret, "...") if secret else text

    def _git(self, command: str, *arguments: str) -> bytes:
        deadline = time.monotonic() + GIT_TIMEOUT_SECONDS
        with _start_git([command, *arguments], self.directory, self._settings()) as process:
            try:
                while time.monotonic() < deadline:
                    self._on_progress(Progress("Fetching the repository"))
                    try:
                        output, errors = process.communicate(timeout=1)
                    except subprocess.TimeoutExpired:
                        continue
                    if process.returncode:
                        raise _GitFailed(command, self._redacted(errors))
                    return output
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        raise CouldNotMeasure(
            f"git {command} did not finish in {GIT_TIMEOUT_SECONDS} seconds.",
            "Check that the repository's server answers, and run again.",
        )


def _start_git(arguments: list[str], directory: Path, settings: Mapping[str, str]) -> subprocess.Popen[bytes]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_GIT_VARIABLES)
    }
    # Settings go by the environment, which other users cannot read as they can a command line.
    for index, (key, value) in enumerate(settings.items()):
        inherited |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    try:
        return subprocess.Popen(
            ["git", *arguments],
            cwd=directory,
            env={
                **inherited,
                "GIT_ALLOW_PROTOCOL": "file:http:https:ssh",
                "GIT_CONFIG_COUNT": str(len(settings)),
                "GIT_ASKPASS": "",
                "GIT_TERMINAL_PROMPT": "0",
                "SSH_ASKPASS_REQUIRE": "never",
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # With no terminal, ssh cannot prompt either; and one signal reaches all of git's helpers.
            start_new_session=True,
        )
    except FileNotFoundError:
        raise CouldNotMeasure("git is not installed.", "Install git and run again.") from None
