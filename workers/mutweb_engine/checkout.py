"""A scratch clone of a repository, by plain git. No URL or ref from a user is ever read as an option."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from mutweb_engine.errors import CouldNotMeasure, UsageError
from mutweb_engine.git import Git, GitFailed
from mutweb_engine.git import without_credentials as without_credentials
from mutweb_engine.request import OnProgress
from mutweb_engine.sandbox import Sandbox, files

GIT_TIMEOUT_SECONDS = 600

_URL = re.compile(r"(https?|ssh)://([^/@\s]+@)?[\w\[][^@/\s]*(/\S*)?")
_SCP_ADDRESS = re.compile(r"\w[\w.-]*@\w[\w.-]*:[^-:\s]\S*")
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_FULL_REF = re.compile(r"refs(/\w[\w.-]*)+")
_SUBMODULE_MODE = "160000"
_LINK_MODE = b"120000"
_MAX_LINKS = 8
_MAX_PATHS_A_COMMAND = 200
_YEAR_9000 = 221_845_392_000


def is_local(repository: str) -> bool:
    return repository.startswith(("/", "file:///"))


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


class NoGitLfs(CouldNotMeasure):
    def __init__(self) -> None:
        super().__init__(
            "The repository keeps files in Git LFS, and the worker has no git-lfs.",
            "Ask an administrator to install it.",
        )


@dataclass(frozen=True)
class Access:
    #: The value of an HTTP Authorization header, for the repository's own host.
    authorization: str = field(default="", repr=False)
    #: Refs to fetch besides branches and tags, such as refs/pull/7/head.
    refs: Sequence[str] = ()
    #: Refuse the server's own files, keys and private addresses.
    public_only: bool = False
    #: The only commits to fetch when no branch or tag reaches them. None allows any.
    loose_commits: Collection[str] | None = None


_ANONYMOUS = Access()
_PLAIN_SANDBOX = Sandbox()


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


@dataclass(frozen=True)
class CommitDetails:
    time: datetime
    parents: list[str]
    message: str


class Checkout:
    def __init__(
        self,
        repository: str,
        directory: Path,
        on_progress: OnProgress,
        access: Access = _ANONYMOUS,
        sandbox: Sandbox = _PLAIN_SANDBOX,
    ) -> None:
        """`sandbox` gives the limit on size, and is where git fetches when access is public only."""
        check_repository(repository)
        if access.public_only and not repository.startswith(("http://", "https://")):
            raise UsageError(
                "Only an administrator's project may use the server's own files or ssh keys.",
                "Give the repository's https URL, or ask an administrator to create the project.",
            )
        for ref in access.refs:
            if not _FULL_REF.fullmatch(ref):
                raise UsageError(f"{ref!r} is not a git ref.", "Give a full name, such as refs/pull/7/head.")
        self._access = access
        self.repository = repository
        self.directory = directory
        secret = access.authorization.rpartition(" ")[2]
        self._runner = Git(directory, on_progress, GIT_TIMEOUT_SECONDS, secret, sandbox, access.public_only)

    @classmethod
    def clone(
        cls,
        repository: str,
        directory: Path,
        on_progress: OnProgress,
        access: Access = _ANONYMOUS,
        sandbox: Sandbox = _PLAIN_SANDBOX,
    ) -> "Checkout":
        """Fetch every branch and tag into `directory`, whose work tree stays empty until `switch_to`."""
        checkout = cls(repository, directory, on_progress, access, sandbox)
        directory.mkdir(parents=True, exist_ok=True)
        try:
            # A bare clone keeps each branch under its own name, so `topic~1` means what it does upstream.
            checkout._git("clone", "--bare", "--no-hardlinks", "--template=", "--", repository, ".git")
        except GitFailed as failure:
            if "returned error: 30" in failure.output and not repository.endswith(".git"):
                # GitLab redirects to this spelling, and a redirect is not followed with a token.
                return cls.clone(f"{repository.rstrip('/')}.git", directory, on_progress, access, sandbox)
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
            with contextlib.suppress(GitFailed):
                checkout._git("fetch", "--no-write-fetch-head", "--", repository, f"+{ref}:{ref}")
        return checkout

    def resolve(self, ref: str) -> str:
        """The commit that a branch, a tag, a commit id or a form such as `HEAD~1` names."""
        check_ref(ref)
        try:
            return self._commit_of(ref) or self._fetch_commit(ref)
        except (GitFailed, LookupError):
            raise UsageError(
                f"The repository has no branch, tag or commit named {ref!r}.",
                "Check the spelling, and that it has been pushed.",
            ) from None

    def merge_base(self, base: str, head: str) -> str:
        try:
            return self._git("merge-base", "--end-of-options", base, head).decode().strip()
        except GitFailed:
            raise UsageError(
                "The base and the head share no history.", "Give as base the branch that the head came from."
            ) from None

    def is_unmerged(self, commit: str, branch: str) -> bool:
        """False also when there is no such branch."""
        tip = self._commit_of(f"refs/heads/{branch}")
        return bool(tip and self._git("rev-list", "-1", commit, f"^{tip}", "--"))

    def switch_to(self, commit: str) -> None:
        self._git("checkout", "--quiet", "--force", "--detach", self.resolve(commit), "--")

    def remove_outward_links(self, allowed: Callable[[Path], bool]) -> list[str]:
        """The engine reads the work tree with the worker's rights, so no link in it may lead elsewhere."""
        removed = files.remove_escapes(self.directory.resolve(), allowed)
        for first in range(0, len(removed), _MAX_PATHS_A_COMMAND):
            # Or each would count as a part of the change.
            self._git("update-index", "--skip-worktree", "--", *removed[first : first + _MAX_PATHS_A_COMMAND])
        return removed

    def has_large_files(self) -> bool:
        return bool(self._git("ls-files", "--", ":(attr:filter=lfs)"))

    def fetch_large_files(self, storage: Path) -> None:
        """Puts Git LFS files in place of their pointers. git-lfs checks what it stores against its hash."""
        if not shutil.which("git-lfs"):
            raise NoGitLfs
        address = self.repository.rstrip("/")
        if address.startswith("http"):
            address = f"{address.removesuffix('.git')}.git/info/lfs"
        elif address.startswith("/"):
            address = Path(address).as_uri()
        # The batch's answer gives each download a header of its own, and servers refuse a second one.
        settings = self._authorized(f"{urlsplit(address).path}/objects/batch")
        # lfs.url overrides any server that the commit's own .lfsconfig names.
        settings |= {"lfs.url": address, "remote.origin.url": self.repository, "lfs.storage": str(storage)}
        self._git("config", "filter.lfs.clean", "git-lfs clean -- %f")
        self._git("config", "filter.lfs.process", "git-lfs filter-process")
        runner = replace(self._runner, sandbox=self._runner.sandbox.writing(storage))
        try:
            runner.run("lfs", "pull", settings=settings | {"lfs.transfer.maxretries": "2"})
        finally:
            # After an error git-lfs writes its variables there, and one of them holds the token.
            files.remove(storage, "logs")

    def file_at(self, commit: str, path: str, max_bytes: int) -> bytes | None:
        """A commit's file, if it has one there. Links are followed within the commit."""
        for _ in range(_MAX_LINKS):
            if path.startswith(("/", "..", ":")) or "\0" in path:
                break
            entry = self._git("ls-tree", "--long", "--end-of-options", commit, path).split()
            if entry[1:2] != [b"blob"]:
                break
            if int(entry[3]) > max_bytes:
                raise UsageError(f"{path} is larger than {max_bytes:,} bytes.", "Make it smaller.")
            content = self._git("cat-file", "blob", entry[2].decode())
            if entry[0] != _LINK_MODE:
                return content
            path = os.path.normpath(os.path.join(os.path.dirname(path), os.fsdecode(content)))
        return None

    def subject(self, commit: str) -> str:
        output = self._git("log", "-1", "--no-show-signature", "--format=%s", "--end-of-options", commit)
        return output.decode(errors="replace").strip()

    def details(self, commit: str) -> CommitDetails:
        shown = self._git("log", "-1", "--format=%ct%n%P%n%B", commit, "--").decode(errors="replace")
        seconds, parents, message = shown.split("\n", 2)
        # A commit can claim any time.
        time = min(int(seconds), _YEAR_9000) if seconds.isdecimal() else 0
        return CommitDetails(datetime.fromtimestamp(time, UTC), parents.split(), message)

    def changed_files(self, base: str, head: str) -> list[ChangedFile]:
        def fields(form: str) -> list[str]:
            output = self._git("diff-tree", "-r", "-z", "-M", form, "--end-of-options", base, head)
            return os.fsdecode(output).split("\0")[:-1]

        entries, counts = iter(fields("--raw")), iter(fields("--numstat"))
        changed = []
        for entry in entries:
            old_mode, new_mode, old_blob, new_blob, status = entry.removeprefix(":").split()
            added, removed, _ = next(counts).split("\t", 2)
            path = old_path = next(entries)
            if status.startswith("R"):
                path = next(entries)
                next(counts), next(counts)  # Both paths again.
            is_text = added != "-" and _SUBMODULE_MODE not in (old_mode, new_mode)
            changed.append(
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
        return changed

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
        except GitFailed:
            return None

    @cached_property
    def _empty_blob(self) -> str:
        return self._git("hash-object", "-w", "--stdin").decode().strip()

    def _commit_of(self, ref: str) -> str | None:
        try:
            output = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except GitFailed:
            return None
        commit = output.decode().strip()
        return commit if _COMMIT.fullmatch(commit) else None

    def _fetch_commit(self, ref: str) -> str:
        """A commit that no branch or tag reaches is not cloned, but most servers give it when asked."""
        if not _COMMIT.fullmatch(ref):
            raise LookupError(ref)
        if self._access.loose_commits is not None and ref not in self._access.loose_commits:
            raise UsageError(
                f"No branch or tag holds the commit {ref}, so it may be from a fork that is not approved.",
                "Ask a maintainer to approve its pull request, or push it to a branch.",
            )
        self._git("fetch", "--no-write-fetch-head", "--", self.repository, ref)
        if commit := self._commit_of(ref):
            return commit
        raise LookupError(ref)

    def _git(self, command: str, *arguments: str) -> bytes:
        return self._runner.run(command, *arguments, settings=self._authorized("/"))

    def _authorized(self, path: str) -> dict[str, str]:
        """The settings that send the token to one path of the repository's server."""
        if not (self._access.authorization and self.repository.startswith("http")):
            return {}
        address = urlsplit(without_credentials(self.repository))
        scope = f"{address.scheme}://{address.netloc}{path}"
        return {
            f"http.{scope}.extraHeader": f"Authorization: {self._access.authorization}",
            # git would send the header on to wherever the first answer points.
            "http.followRedirects": "false",
        }
