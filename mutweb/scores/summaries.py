"""Sums up a run when it ends, and the runs that ended without a summary."""

import re
from collections import defaultdict
from typing import Any

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Count, Q
from django.utils import timezone

from mutweb.runs import lifecycle
from mutweb.runs.models import Run, State, Trigger
from mutweb.scores import codeowners, fixes, history, thresholds
from mutweb.scores.measures import SCORES, Tally, share_held
from mutweb.scores.models import Breakdown, Summary

_COPIED = ("test_strength_low", "test_strength_high", "model_test_strength")
_NO_BRANCH = re.compile("HEAD|[0-9a-f]{7,64}", re.IGNORECASE)


def on_run_done(run: Run, **_: Any) -> None:
    thresholds.owe_status(store(run))


def on_published(run: Run, **_: Any) -> None:
    """On a forge, comments can be read only once they are posted there."""
    waited = (timezone.now() - run.created_at).total_seconds()
    Summary.objects.filter(run=run).filter(seconds_to_comment__isnull=False, published=False).update(
        seconds_to_comment=waited, published=True
    )


def on_migrated(**_: Any) -> None:
    executor = MigrationExecutor(connection)
    # After a migration to an earlier state, today's models do not fit the tables.
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        catch_up()


def catch_up() -> None:
    """For runs that an earlier release ended, before an upgrade or during one."""
    missing = Run.objects.filter(state=State.DONE, summary=None)
    for run_id in list(missing.order_by("pk").values_list("pk", flat=True)):
        with transaction.atomic():
            run = lifecycle.lock(run_id)
            if missing.filter(pk=run_id).exists():
                store(run)


def store(run: Run) -> Summary:
    counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
    comments = 0
    grouped = run.findings.values_list("analysis", "status")
    for analysis, status, found, shown in grouped.annotate(
        n=Count("*"), shown=Count("pk", filter=Q(commented=True))
    ):
        counts[analysis][status] = found
        comments += shown
    waited = ((run.finished_at or run.created_at) - run.created_at).total_seconds()
    is_timed = comments and run.base and run.trigger != Trigger.UPLOAD
    summary = Summary(
        run=run,
        project_id=run.project_id,
        whole=not run.base,
        branch=_branch(run),
        # A commit dated in the future would stay the newest for good.
        moment=min(run.committed_at or run.created_at, run.created_at),
        test_strength=run.scores.get("test_strength_estimate", run.scores.get("test_strength")),
        counts=dict(counts),
        seconds_to_comment=waited if is_timed else None,
        **{name: run.scores.get(name) for name in _COPIED},
        **{name: share_held(counts, SCORES[name]) for name in ("model_behaviour", "data_quality")},
    )
    summary.save()
    if summary.whole:
        _align_runs_of_the_same_commit(summary)
        _break_down(run)
    if not summary.whole or history.is_latest(summary):
        fixes.settle(run)
    return summary


def _branch(run: Run) -> str:
    is_nameless = _NO_BRANCH.fullmatch(run.head) and not run.unmerged
    if run.trigger in (Trigger.MERGE, Trigger.SCHEDULE) or is_nameless:
        return ""
    return run.head.removeprefix("refs/heads/").removeprefix("origin/")


def _align_runs_of_the_same_commit(summary: Summary) -> None:
    """An earlier run may not have known the commit's time, and would then pass for the newer one."""
    if summary.run.head_commit and summary.run.committed_at:
        same = Summary.objects.filter(project=summary.project_id, run__head_commit=summary.run.head_commit)
        same.filter(whole=True, moment__gt=summary.moment).update(moment=summary.moment)


def _break_down(run: Run) -> None:
    by_path: defaultdict[str, dict[str, int]] = defaultdict(dict)
    grouped = run.findings.filter(analysis="code").exclude(path="").values_list("path", "status")
    for path, status, found in grouped.annotate(n=Count("*")):
        by_path[path][status] = found
    ownership = codeowners.ownership_in(run, by_path)
    Breakdown(
        run=run,
        files={path: Tally.of(by_status) for path, by_status in by_path.items()},
        owners=ownership.owners,
        owners_path=ownership.path,
        owners_problems=ownership.problems,
    ).save()
