"""Finished runs with chosen findings, for the tests of what shows them."""

from mutweb.review import steering, votes
from mutweb.review.models import Choice
from mutweb.runs import findings, lifecycle, model_results
from mutweb.runs.models import Job, Run, RunFile, State, StoredFinding
from mutweb_contract import evidence
from mutweb_contract.findings import Finding, Status, fingerprint

HTMX = {"HX-Request": "true"}


def mutant(line=2, status=Status.SURVIVED, path="shop.py", **fields):
    original, mutated = f"    value_{line} = a >= b", f"    value_{line} = a > b"
    defaults = {
        "id": fingerprint(path, line),
        "operator": "relational",
        "commented": status == Status.SURVIVED,
        "comment_line": line,
        "covered_by": ["test_shop.py::test_it"],
        "evidence": [
            evidence.diff(original, mutated, line),
            evidence.tests("Tests that ran it", ["test_shop.py::test_it"], 1),
        ],
    }
    place = {"path": path, "line": line, "end_line": line, "original": original, "mutated": mutated}
    return Finding(analysis="code", status=status, **place, **defaults | fields)


def new_file(path="shop.py", length=10):
    lines = [f"    value_{number} = a >= b\n" for number in range(1, length + 1)]
    hunks = f"@@ -0,0 +1,{length} @@\n" + "".join(f"+{line}" for line in lines)
    return RunFile(path=path, change="A", added=length, hunks=hunks, source="".join(lines))


def finished_run(project, found=(), files=None, base="main", notes=(), settings=None, models=(), **fields):
    """With `settings`, the service chooses the comments. Without, they stay as given."""
    run = Run.objects.create(project=project, head="topic", base=base, **fields)
    if settings:
        steering.pin(run, settings)
    Job.objects.create(run=run, analysis="code", state=State.DONE, notes=list(notes))
    StoredFinding.objects.bulk_create(findings.to_rows(run, found))
    for file in [new_file()] if files is None else files:
        file.run = run
        file.hunks = file.hunks if base else ""
        file.save()
    model_results.store(run, models)
    lifecycle.conclude_if_complete(run)
    return run


def reject(project, user, found, reason=None):
    for row in finished_run(project, found).findings.all():
        votes.cast(row, user, Choice.NOT_USEFUL, reason)
