"""One team with 50 projects, 5,000 runs and a million findings.

The files and mutants are those of mutweb's own source. Their verdicts and the votes are drawn by chance.
"""

import random
import sys
from datetime import timedelta
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from django.db import connection, transaction
from django.db.models import Count
from django.utils import timezone

from mutweb.accounts import teams
from mutweb.accounts.models import Team, User
from mutweb.forges.models import Connection
from mutweb.projects.models import Project
from mutweb.review import votes
from mutweb.review.models import Choice, Vote
from mutweb.runs import findings, lifecycle
from mutweb.runs.models import Job, Run, RunFile, State, StoredFinding, Trigger
from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status
from mutweb_engine.mutants import mutants_of
from mutweb_engine.selection import select_comments
from mutweb_engine.source import Source

PROJECTS, WHOLE_RUNS, CHANGES, MUTANTS_PER_CHANGE = 50, 30, 70, 50
#: The nth project is an nth the size of the first. The pages that are timed are the first one's.
LARGEST = 6200
VOTED = 0.05
_ROOT = Path(__file__).parents[2]
_STATUSES = {Status.KILLED: 72, Status.SURVIVED: 15, Status.NO_COVERAGE: 8, Status.SUPPRESSED: 5}
_COPIED = "fingerprint, analysis, operator, status, path, line, comment_line, commented, detail, test_ids"

_chance = random.Random(0)


@transaction.atomic
def fill() -> User:
    if user := User.objects.filter(username="benchmark").first():
        return user
    if Project.objects.exists():
        sys.exit("This database holds projects. Give an empty one.")
    user = User.objects.create_user("benchmark")
    team, mutants = teams.create("Benchmark", user), _mutants()
    for number in range(1, PROJECTS + 1):
        project = Project.objects.create(
            team=team, name=f"project-{number}", repository="https://forge.invalid/a"
        )
        forge = Connection.objects.create(project=project, kind="gitea", url="https://forge.invalid")
        own = mutants[: LARGEST // number]
        select_comments(own, {}, None)
        whole = _run(project, 0, own)
        for day in range(1, WHOLE_RUNS):
            _run(project, day, own, like=whole)
        for day in range(CHANGES):
            start = _chance.randrange(len(own) - MUTANTS_PER_CHANGE)
            select_comments(changed := own[start : start + MUTANTS_PER_CHANGE], {}, 7)
            run = _run(project, day, changed, base="main")
            forge.pulls.create(number=day + 1, run=run, is_open=day >= CHANGES - 5)
        commented = StoredFinding.objects.filter(run__project=project, commented=True).select_related("run")
        for finding in commented.filter(run__in=[whole, *project.runs.exclude(base="")]):
            if _chance.random() < VOTED:
                votes.cast(finding, user, Choice.PLEASE_FIX if _chance.random() < 0.8 else Choice.NOT_USEFUL)
        lifecycle.submit(project, user, "main")
        connection.cursor().execute("ANALYZE")
    return user


def _mutants() -> list[Finding]:
    files = sorted([*_ROOT.glob("mutweb/**/*.py"), *_ROOT.glob("workers/**/*.py")])
    sources = (Source(str(file.relative_to(_ROOT)), file.read_bytes()) for file in files)
    found = []
    for mutant in islice((each for source in sources for each in mutants_of(source)), LARGEST):
        (before, after), line = mutant.source.whole_lines(mutant.edit), mutant.lines[0]
        tests = [f"tests/test_module.py::test_case_{number}" for number in range(_chance.randrange(1, 30))]
        status = _chance.choices(list(_STATUSES), list(_STATUSES.values()))[0]
        finding = Finding(
            mutant.id, "code", mutant.operator, status, None, mutant.path, line, mutant.lines[-1], line
        )
        finding.original, finding.mutated, finding.covered_by = before, after, tests
        finding.evidence = [
            evidence.diff(before, after, line),
            evidence.tests("Tests", tests[:10], len(tests)),
        ]
        finding.gap, finding.context, finding.features = mutant.gap, mutant.context, mutant.features
        found.append(finding)
    return found


def _run(project: Project, day: int, found: list[Finding], base: str = "", like: Run | None = None) -> Run:
    run = Run.objects.create(
        project=project,
        head="main",
        base=base,
        title=f"Change {day}",
        series=f"pull/{day + 1}" if base else "",
        trigger=Trigger.PULL_REQUEST if base else Trigger.MERGE,
        head_commit=_chance.randbytes(20).hex(),
        committed_at=timezone.now() - timedelta(days=CHANGES - day),
    )
    Job.objects.create(run=run, analysis="code", state=State.DONE, started_at=timezone.now())
    if like:
        # A few verdicts differ in each copy, so that the score moves.
        drawn = _COPIED.replace(
            "status", "CASE WHEN NOT commented AND id %% 997 < %s THEN 'killed' ELSE status END"
        )
        copy = (
            f"INSERT INTO runs_storedfinding (run_id, {_COPIED}) SELECT %s, {drawn} FROM runs_storedfinding"
        )
        connection.cursor().execute(f"{copy} WHERE run_id = %s", [run.pk, _chance.randrange(200), like.pk])
    else:
        StoredFinding.objects.bulk_create(findings.to_rows(run, found), batch_size=500)
    files = [] if base else [RunFile(run=run, path="CODEOWNERS", source="* @all\n/mutweb/api/ @api\n")]
    for path in {finding.path or "" for finding in found}:
        source = (_ROOT / path).read_text()
        diff = list(unified_diff([], source.splitlines(keepends=True)))[2:] if base else []
        files.append(
            RunFile(run=run, path=path, source=source, hunks="".join(diff), change="A" if base else "")
        )
    RunFile.objects.bulk_create(files)
    lifecycle.conclude_if_complete(run)
    return run


def sizes() -> str:
    tables = {"projects": Project, "runs": Run, "findings": StoredFinding, "votes": Vote}
    return ", ".join(f"{table._default_manager.count():,} {name}" for name, table in tables.items())


def pages() -> dict[str, str]:
    team, project = Team.objects.get(), Project.objects.earliest("pk")
    done = project.runs.filter(state=State.DONE)
    whole, change = done.filter(base="").latest("pk"), done.exclude(base="").latest("pk")
    path = whole.findings.values_list("path").annotate(count=Count("pk")).latest("count")[0]
    here, finding = project.get_absolute_url(), whole.findings.filter(commented=True).earliest("pk")
    parts = ("survivors", "uncovered", "suppressed")
    return {
        "Home": "/",
        "Inbox": "/inbox/",
        "Queue": "/queue/",
        "Tokens": "/tokens/",
        "Team": f"/teams/{team.pk}/",
        **{f"Team: {part}": f"/teams/{team.pk}/{part}/" for part in ("fixes", "members", "audit")},
        "Project": here,
        **{
            f"Project: {part}": f"{here}{part}/"
            for part in ("files", "owners", "operators", "rules", "forge")
        },
        "Project: settings": f"{here}settings/",
        "One operator": f"{here}operators/?name=constant",
        "Largest file": f"{here}files/?path={path}",
        "Review of a change": change.get_absolute_url(),
        "Review of the whole project": whole.get_absolute_url(),
        "All findings": f"/runs/{whole.pk}/findings/",
        "Filtered findings": f"/runs/{whole.pk}/findings/?status=survived&vote=none&path=api",
        **{f"Run: {part}": f"/runs/{whole.pk}/{part}/" for part in parts},
        "Why no comment": f"/runs/{whole.pk}/why/?path={finding.path}&line={finding.line}",
        "One finding": f"/findings/{finding.pk}/",
    }
