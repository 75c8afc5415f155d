"""Tests a project's addresses before it is saved, by the rules that a worker would go by."""

import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mutweb.forges.access import authorization_for
from mutweb.forges.errors import Refused, Unavailable
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects import credentials, encryption
from mutweb.projects.models import Project
from mutweb.runs.storable import storable_text
from mutweb_engine.checkout import Access, Checkout
from mutweb_engine.errors import CouldNotMeasure, MutwebError, UsageError
from mutweb_engine.git import GitFailed
from mutweb_engine.request import Progress
from mutweb_engine.sandbox.files import temporary_folder
from mutweb_worker import confinement

GIT_SECONDS = 20
MOST_BRANCHES = 200
#: Each test holds one of the web server's few threads.
TESTS_AT_ONCE = 2
_LIST_MB = 20
_OUTPUT_CHARACTERS = 2000

_turns = threading.BoundedSemaphore(TESTS_AT_ONCE)

#: What git says, the cause, and the next step. The first match counts.
_FAULTS = [
    (
        "could not read username|authentication failed|error: 40[13]",
        "The server wants a valid token for this repository, or has none by this name.",
        "Check the address. For a private repository, give a token that may read it.",
    ),
    (
        "host key verification failed",
        "This machine does not know the ssh server's key.",
        "Add it to known_hosts for the user that mutweb runs as, or use the https address.",
    ),
    (
        r"permission denied \(",
        "The ssh server refused this machine's key.",
        "Add the key to the repository as a deploy key, or use the https address.",
    ),
    (
        "certificate|ssl|tls",
        "The server's certificate was not accepted.",
        "Check that the server speaks https. For a private authority, set GIT_SSL_CAINFO.",
    ),
    ("could not resolve host", "The server's name is not known.", "Check its spelling."),
    (
        r"connection refused|failed to connect|couldn't connect|timed out|tunnel failed|(error:|code) 5\d\d",
        "The server cannot be reached from here.",
        "Check its name and port, and that it is running.",
    ),
    (
        "error: 30",
        "The repository has moved, and a token is not sent after it.",
        "Give its present address.",
    ),
    (
        "not found|error: 404|not appear to be a git|not a git repository|is this a git repository",
        "There is no git repository at this address.",
        "Give the address that you would pass to `git clone`.",
    ),
]


class Busy(CouldNotMeasure):
    def __init__(self) -> None:
        super().__init__("Other connections are being tested.", "Try again in a few seconds.")


@dataclass(frozen=True)
class Check:
    #: "repository" or "forge".
    subject: str
    #: None when it could not be tried.
    passed: bool | None
    message: str
    next_step: str = ""
    output: str = ""


@dataclass
class Outcome:
    checks: list[Check] = field(default_factory=list)
    default_branch: str = ""
    branches: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(check.passed is not False for check in self.checks)


def probe(repository: str, trusted: bool, forge: Mapping[str, Any] | None = None) -> Outcome:
    """`forge` is what a ConnectionSerializer has validated. Nothing is stored."""
    address, given = credentials.split(repository)
    project = Project(repository=address, trusted=trusted, encrypted_credentials=encryption.encrypt(given))
    connection = _unsaved(project, forge) if forge else None
    if not _turns.acquire(blocking=False):
        raise Busy
    try:
        outcome = Outcome([_try_forge(connection)] if connection else [])
        # git would only repeat what is wrong with the token.
        if outcome.ok:
            outcome.checks.append(_try_git(project, connection, outcome))
        return outcome
    finally:
        _turns.release()


def _unsaved(project: Project, forge: Mapping[str, Any]) -> Connection:
    plain = {
        name: forge[name]
        for name in ("kind", "url", "repository", "app_id", "installation_id")
        if name in forge
    }
    secret = {
        f"encrypted_{name}": encryption.encrypt(forge.get(name, "")) for name in ("token", "private_key")
    }
    return Connection(project=project, **plain, **secret)


def _try_forge(connection: Connection) -> Check:
    kind = connection.get_kind_display()
    try:
        with forge_of(connection) as forge:
            forge.check_repository()
    except Unavailable as error:
        return Check("forge", False, error.cause, f"Check that {connection.url} is the address of {kind}.")
    except Refused as error:
        said = storable_text(error.cause)
        if error.status == 401:
            return Check("forge", False, f"{kind} refused the token.", "Give one that is still valid.", said)
        if error.status in (403, 404):
            cause = f"{kind} has no repository {connection.repository} that this token may see."
            return Check("forge", False, cause, "Check the name, and what the token may do.", said)
        return _failed("forge", error)
    except MutwebError as error:
        return _failed("forge", error)
    return Check("forge", True, f"{kind} takes the token, and shows it {connection.repository}.")


def _try_git(project: Project, connection: Connection | None, outcome: Outcome) -> Check:
    try:
        listed = _list_refs(project, connection)
    except GitFailed as failure:
        known = (
            fault[1:] for fault in _FAULTS if re.search(fault[0], _unquoted(failure.output), re.IGNORECASE)
        )
        cause, next_step = next(known, ("git could not read the repository.", "Mend what its message names."))
        return _failed("repository", UsageError(cause, next_step, failure.output))
    except MutwebError as error:
        return _failed("repository", error)
    if listed is None:
        why = "The repository was not tested, since this server has no sandbox to do it in."
        return Check("repository", None, why, "The first run will show whether a worker can read it.")
    branches = re.findall(r"^\w+\trefs/heads/(.+)$", listed, re.MULTILINE)
    if not branches:
        return Check("repository", False, "The repository has no branch yet.", "Push a commit to it.")
    head = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listed, re.MULTILINE)
    outcome.default_branch, outcome.branches = head[1] if head else "", branches[:MOST_BRANCHES]
    count = f"{len(branches):,} branch{'' if len(branches) == 1 else 'es'}"
    return Check("repository", True, f"git can read the repository, which has {count}.")


class _Remote(Checkout):
    def refs(self) -> str:
        listed = self._git("ls-remote", "--symref", "--", self.repository, "HEAD", "refs/heads/*")
        return storable_text(listed.decode(errors="replace"))


def _list_refs(project: Project, connection: Connection | None) -> str | None:
    deadline = time.monotonic() + GIT_SECONDS

    def give_up_in_time(_: Progress) -> None:
        if time.monotonic() > deadline:
            raise CouldNotMeasure(
                f"The repository's server did not answer in {GIT_SECONDS} seconds.",
                "Check its name and port, and that it is running.",
            )

    policy = confinement.policy()
    # What is opened to a project's tests is not opened to an address that any user can type.
    network = policy.network and replace(policy.network, allowed=())
    sandbox = replace(policy, network=network, limits=replace(policy.limits, output_mb=_LIST_MB))
    access = Access(authorization_for(project, connection), public_only=not project.trusted)
    with temporary_folder("mutweb-probe-") as scratch:
        remote = _Remote(project.repository, scratch, give_up_in_time, access, sandbox)
        if access.public_only and confinement.obstacle():
            return None
        try:
            return remote.refs()
        except GitFailed as failure:
            if "error: 30" not in failure.output or project.repository.endswith(".git"):
                raise
        # GitLab redirects to this spelling, and a clone tries it too.
        return _Remote(
            f"{project.repository.rstrip('/')}.git", scratch, give_up_in_time, access, sandbox
        ).refs()


def _unquoted(output: str) -> str:
    """Without the address, in which any word may occur."""
    return re.sub(r"'[^'\s]*/[^'\n]*'", "", output)


def _failed(subject: str, error: MutwebError) -> Check:
    output = storable_text(error.output[-_OUTPUT_CHARACTERS:]).strip()
    return Check(subject, False, storable_text(error.cause), error.next_step, output)
