"""`mutweb upload`: a report, with the source that its pages show, to a server."""

import json
import os
import re
from pathlib import Path
from typing import Any

import click

from mutweb.cli.failing import plain_errors
from mutweb_engine.errors import CouldNotMeasure, UsageError

_PROJECT_PAGE = re.compile(r"(https?://.+?)(?:/api/v1)?/projects/(\d+)(?:[/?#].*)?", re.IGNORECASE)
_SECONDS = 300


@click.command()
@click.argument("report", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("project", metavar="PROJECT_URL")
@click.option("--branch", metavar="NAME", help="The branch that was run. CI often checks out a bare commit.")
def upload(report: Path, project: str, branch: str | None) -> None:
    """Send the file of `mutweb run --json` to a server, with the token in MUTWEB_TOKEN.

    PROJECT_URL is the address of the project's page. Run this in the repository, to send the source too.
    """
    with plain_errors():
        if not (page := _PROJECT_PAGE.fullmatch(project.strip())):
            raise UsageError(
                "That is no project's address.", "Give one such as https://mutweb.example.com/projects/3/."
            )
        if not re.fullmatch("[!-~]+", token := os.environ.get("MUTWEB_TOKEN", "").strip()):
            raise UsageError("MUTWEB_TOKEN holds no token.", "Make one on the server's API tokens page.")
        click.echo(_send(f"{page[1]}/api/v1/projects/{page[2]}/uploads/", token, _body(report, branch)))


def _body(report: Path, branch: str | None) -> dict[str, Any]:
    from mutweb.exports.document import sources_in
    from mutweb_engine.repository import CODEOWNERS_PATHS, Repository

    try:
        body: dict[str, Any] = json.loads(report.read_bytes())
        paths = {os.fspath(finding["path"]) for finding in body["findings"] if finding.get("path")}
        body["revision"] = {**body.get("revision", {}), **({"branch": branch} if branch else {})}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{report} is no report.", "Give the file that `mutweb run --json` wrote.") from None
    repository = Repository.around(Path.cwd())
    return body | {
        "sources": sources_in(repository.root if repository else Path.cwd(), [*paths, *CODEOWNERS_PATHS])
    }


def _send(address: str, token: str, body: dict[str, Any]) -> str:
    import httpx

    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        answer = httpx.post(address, content=json.dumps(body), headers=headers, timeout=_SECONDS)
        said = answer.json()
        if answer.status_code == 201:
            return str(said["url"])
        detail = said["detail"]
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CouldNotMeasure(f"The server cannot be reached: {error}.", "Check its address.") from None
    except (ValueError, LookupError, TypeError):
        raise CouldNotMeasure(
            f"The server answered {answer.status_code}, and not as mutweb does.",
            "Check its address, and https.",
        ) from None
    raise UsageError(
        f"The server answered {answer.status_code}: {detail}",
        "Mend that, or check the token and the project.",
    )
