"""Does a run's jobs in this process, as a worker would."""

from mutweb.runs import lifecycle
from mutweb_worker.tasks import work


def run_to_its_end(project, user, head, base="", **project_fields):
    vars(project).update(project_fields)
    project.save()
    run = lifecycle.submit(project, user, head, base)
    while job := run.jobs.filter(state="queued").first():
        work(job.pk)
    run.refresh_from_db()
    return run
