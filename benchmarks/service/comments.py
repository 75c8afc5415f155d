"""The time from a webhook to its comments, on a real Gitea: `make comments`. See docs/performance.md."""

import argparse
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import httpx

from benchmarks.service.repositories import git
from benchmarks.service.site import Site, until
from benchmarks.speed.timing import timed, variables
from benchmarks.subjects import project_python
from tests.service.forges.gitea_server import Gitea, gitea

_COMMITS, _REPOSITORY, _POLL_SECONDS = 10, "repos/owner/subject", 0.1
_SETTINGS = {"default": "", "no-search": "\n[tool.mutweb]\nsuggest_seconds = 0\n"}


def chosen_commits(clone: Path, head: str) -> list[str]:
    """The last ones that change both the source and the tests."""

    def touching(paths: str) -> list[str]:
        listing = ["git", "rev-list", "--first-parent", head, "--", paths]
        return subprocess.check_output(listing, cwd=clone, text=True).split()

    with_tests = set(touching("tests/*.py"))
    return [each for each in touching("src/*.py") if each in with_tests][:_COMMITS]


class Forge:
    """A repository on Gitea, connected to a project of the site."""

    def __init__(self, server: Gitea, site: Site, clone: Path) -> None:
        self._server, self._site, self._clone = server, site, clone
        server.call("owner", "POST", "user/repos", name="subject", default_branch="main")
        # The subject's own workflows would leave the status pending.
        server.call("owner", "PATCH", _REPOSITORY, has_actions=False)
        self._push("main")
        scopes = ["write:repository", "write:issue"]
        token = server.call("owner", "POST", "users/owner/tokens", name="mutweb", scopes=scopes)["sha1"]
        # A password would be hashed at each poll.
        self._api = httpx.Client(
            base_url=f"{server.url}/api/v1/{_REPOSITORY}/",
            headers={"Authorization": f"token {token}"},
            trust_env=False,
        )
        forge = {"kind": "gitea", "url": server.url, "repository": "owner/subject", "token": token}
        project = site.project(f"{server.url}/owner/subject.git", forge=forge | {"webhook_secret": token})
        self._runs = f"projects/{project['id']}/runs/"
        config = {"url": project["webhook_url"], "content_type": "json", "secret": token}
        hook = {"type": "gitea", "active": True, "events": ["pull_request"], "config": config}
        server.call("owner", "POST", f"{_REPOSITORY}/hooks", **hook)

    def review(self, commit: str, variant: str) -> tuple[float, float, int, int]:
        """Seconds to the run's end and to its last post; its findings and its comments."""
        head, base = f"{variant}-{commit}", f"{variant}-{commit}-base"
        git(self._clone, "checkout", "--detach", f"{commit}^")
        with (self._clone / "pyproject.toml").open("a") as settings:
            settings.write(_SETTINGS[variant])
        git(self._clone, "commit", "--all", "--allow-empty", "--message=Settings")
        self._push(base)
        git(self._clone, "cherry-pick", "--mainline=1", commit)
        self._push(head)
        pull = self._api.post("pulls", json={"head": head, "base": base, "title": commit}).json()
        # The status is set after the last comment is posted.
        status = f"commits/{pull['head']['sha']}/status"
        until(lambda: self._api.get(status).json()["state"] not in ("", "pending"), _POLL_SECONDS)
        posted, route = time.time(), f"runs/{self._site.call(self._runs)['results'][0]['id']}/"
        run, findings = self._site.finished(route), self._site.call(f"{route}report/")["findings"]
        heard, ended = (datetime.fromisoformat(run[key]).timestamp() for key in ("created_at", "finished_at"))
        return ended - heard, posted - heard, len(findings), sum(each["commented"] for each in findings)

    def _push(self, branch: str) -> None:
        git(self._clone, "push", self._server.remote("owner", "owner/subject"), f"HEAD:refs/heads/{branch}")


def plain_seconds(clone: Path) -> float:
    command, environment = ["python", "-m", "pytest", "-q"], variables(project_python(), clone)
    return median(timed(command, clone, environment, 600).seconds for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="With `src/` and `tests/`. Its tests must need only pytest.")
    parser.add_argument("--head", default="HEAD")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site, gitea() as server:
        git(site.folder, "clone", asked.repository, str(clone := site.folder / "clone"))
        commits, forge = chosen_commits(clone, asked.head), Forge(server, site, clone)
        site.worker()
        print(
            "| Settings | Commit | Run ends | Posted | Findings | Comments | Plain run |\n" + "|---" * 7 + "|"
        )
        for variant in _SETTINGS:
            rows = []
            for commit in commits:
                rows.append((*forge.review(commit, variant), plain_seconds(clone)))
                print(f"| {variant} | {commit[:7]} |", *(f"{round(x, 1)} |" for x in rows[-1]), flush=True)
            medians = map(median, zip(*rows, strict=True))
            print(f"| {variant} | Median |", *(f"{round(x, 1)} |" for x in medians))


if __name__ == "__main__":
    main()
