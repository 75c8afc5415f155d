"""Which pull request a commit of the default branch came from."""

import re

from mutweb import limits
from mutweb.forges.models import PullRequest
from mutweb.runs.models import Run
from mutweb.runs.storable import storable_text
from mutweb_engine.checkout import CommitDetails

#: What the forges write into a merge's or a squash's message.
_NAMED = re.compile(
    r"\AMerge pull request #(\d{1,9}) |\A.*\(#(\d{1,9})\)(?: from \S+ into \S+)?$"
    r"|^See merge request \S+!(\d{1,9})$",
    re.MULTILINE,
)


def attribute(run: Run, commit: CommitDetails) -> None:
    """Gives the run its pull request's number and title, if the commit tells. Saves nothing."""
    known = PullRequest.objects.filter(connection=run.project_id)
    pull = known.filter(head__in=commit.parents[1:]).first()
    if not pull and (named := _NAMED.search(commit.message[:10_000])):
        run.pull_number = int(next(filter(None, named.groups())))
        pull = known.filter(number=run.pull_number).first()
        if subject := commit.message.partition("\n")[0].rpartition(f" (#{run.pull_number})")[0]:
            run.title = run.title or storable_text(pull.title if pull else subject)[: limits.TITLE_CHARACTERS]
    if pull := pull or known.filter(head=run.head_commit, is_open=False).first():
        run.pull_number, run.title = pull.number, run.title or pull.title
