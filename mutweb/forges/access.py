"""What a worker needs to fetch a run's commits."""

from urllib.parse import urlsplit

from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects import credentials, encryption
from mutweb.projects.models import Project
from mutweb.runs.models import Run
from mutweb_engine.checkout import Access

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def access_for(run: Run) -> Access:
    project, refs = run.project, []
    if connection := Connection.objects.filter(project=project).first():
        # By head and not by series, so that a run that was asked for by hand finds a fork's commit too.
        forks = connection.pulls.filter(from_fork=True, head=run.head).exclude(approved_by="")
        refs = [forge_of(connection).head_ref.format(pull.number) for pull in forks]
    return Access(authorization_for(project, connection), refs, public_only=not project.trusted)


def authorization_for(project: Project, connection: Connection | None) -> str:
    """The password that the address came with, or else the forge's token, for the forge's own host."""
    if given := encryption.decrypt(project.encrypted_credentials):
        return credentials.authorization(given)
    if connection:
        with forge_of(connection) as forge:
            if _origin(project.repository) == _origin(forge.web_url):
                return forge.git_authorization()
    return ""


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower().removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
