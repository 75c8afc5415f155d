"""`mutweb serve --demo`: the demo repository's change and its history, submitted like any other."""

import shutil

from mutweb import installation
from mutweb.accounts import teams
from mutweb.accounts.models import User
from mutweb.demo import build_repository
from mutweb.projects.models import Project
from mutweb.runs.lifecycle import submit
from mutweb.runs.models import Run, Trigger


def submit_demo(user: User) -> Run:
    """A later start runs the same change in the same project, so that votes have their effect."""
    folder = installation.data_dir() / "demo-repository"
    earlier = Run.objects.filter(project__repository__startswith=str(folder), project__trusted=True)
    if (first := earlier.last()) and folder.exists():
        unfinished = next((run for run in earlier.exclude(base="") if run.is_unfinished), None)
        return unfinished or submit(first.project, user, first.head, first.base, first.title)

    shutil.rmtree(folder, ignore_errors=True)
    change = build_repository(folder)
    project = first.project if first else _new_project(user, str(change.repository), change.base)
    review = submit(project, user, change.head, change.base, change.title)
    for commit in change.history:
        submit(project, None, commit, trigger=Trigger.MERGE)
    return review


def _new_project(user: User, repository: str, branch: str) -> Project:
    team = teams.create("Demo", user)
    return Project.objects.create(
        team=team, name="demo", repository=repository, trusted=True, default_branch=branch
    )
