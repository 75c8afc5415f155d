"""Every forge, by kind."""

from collections.abc import Callable

from mutweb.forges.base import Forge
from mutweb.forges.gitea import Gitea
from mutweb.forges.github import GitHub
from mutweb.forges.gitlab import GitLab
from mutweb.forges.models import Connection, Kind

FORGES: dict[str, type[Forge]] = {Kind.GITHUB: GitHub, Kind.GITLAB: GitLab, Kind.GITEA: Gitea}


def forge_of(connection: Connection, before_request: Callable[[], None] = lambda: None) -> Forge:
    """Enter it to call the forge's API."""
    return FORGES[connection.kind](connection, before_request)
