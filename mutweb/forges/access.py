"""What a worker needs to fetch a run's commits."""

from urllib.parse import urlsplit

from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects import credentials, encryption
from mutweb.projects.models import Project
from mutweb.runs.models import Run, Trigger
from mutweb_engine.checkout import Access

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def access_for(run: Run) -> Access:
    project, refs, loose = run.project, [], None
    if connection := Connection.objects.filter(project=project).first():
        # By head and not by series, so that a run that was asked for by hand finds a fork's commit too.
        forks = connection.pulls.filter(from_fork=True, head=run.head).exclude(approved_by="")
        refs = [forge_of(connection).head_ref.format(pull.number) for pull in forks]
        # A forge hands out a fork's commits by their ids too, its earlier pushes included.
        if connection.pulls.filter(from_fork=True, approved_by="").exists():
            loose = _vouched_for(run, connection)
    return Access(authorization_for(project, connection), refs, not project.trusted, loose)


def _vouched_for(run: Run, connection: Connection) -> set[str]:
    """The run's commits that are pinned already, or that the forge named and that need no approval."""
    asked = [run.head, run.base]
    pulls = connection.pulls.filter(head__in=asked).exclude(from_fork=True, approved_by="")
    runs = run.project.runs.filter(head__in=asked, trigger__in=(Trigger.PULL_REQUEST, Trigger.MERGE))
    return {run.head_commit, *pulls.values_list("head", flat=True), *runs.values_list("head", flat=True)}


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
