"""`mutweb serve --demo`: the demo repository's change, submitted like any other."""

import shutil

from mutweb import installation
from mutweb.accounts.models import Membership, Team, User
from mutweb.demo import build_repository
from mutweb.projects.models import Project
from mutweb.runs.lifecycle import submit
from mutweb.runs.models import Run


def submit_demo(user: User) -> Run:
    """A later start runs the same change in the same project, so that votes have their effect."""
    folder = installation.data_dir() / "demo-repository"
    earlier = Run.objects.filter(project__repository__startswith=str(folder), project__trusted=True)
    if (first := earlier.last()) and folder.exists():
        unfinished = next((run for run in earlier if run.is_unfinished), None)
        return unfinished or submit(first.project, user, first.head, first.base, first.title)

    shutil.rmtree(folder, ignore_errors=True)
    change = build_repository(folder)
    project = first.project if first else _new_project(user, str(change.repository))
    return submit(project, user, change.head, change.base, change.title)


def _new_project(user: User, repository: str) -> Project:
    team = Team.objects.create(name="Demo")
    Membership.objects.create(team=team, user=user)
    return Project.objects.create(team=team, name="demo", repository=repository, trusted=True)
