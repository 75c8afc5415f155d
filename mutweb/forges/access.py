"""What a worker needs to fetch a run's commits."""

from urllib.parse import urlsplit

from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects import credentials, encryption
from mutweb.runs.models import Run
from mutweb_engine.checkout import Access

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def access_for(run: Run) -> Access:
    project = run.project
    given = encryption.decrypt(project.encrypted_credentials)
    authorization, refs = credentials.authorization(given) if given else "", []
    if connection := Connection.objects.filter(project=project).first():
        with forge_of(connection) as forge:
            if not authorization and _origin(project.repository) == _origin(forge.web_url):
                authorization = forge.git_authorization()
        # By head and not by series, so that a run that was asked for by hand finds a fork's commit too.
        forks = connection.pulls.filter(from_fork=True, head=run.head).exclude(approved_by="")
        refs = [forge.head_ref.format(pull.number) for pull in forks]
    return Access(authorization, refs, public_only=not project.trusted)


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower().removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
