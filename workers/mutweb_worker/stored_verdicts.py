"""A project's earlier verdicts, kept in the database so that any worker can reuse them."""

from mutweb.forges.models import PullRequest
from mutweb.runs.models import KeptVerdicts, Run
from mutweb_engine.code.reuse.memory import Lesson, Memory


def may_reuse(run: Run) -> bool:
    """Tested code can lie about its verdicts, so a change that is not merged must leave none behind."""
    unmerged = PullRequest.objects.filter(connection=run.project_id, head=run.head_commit, is_open=True)
    return not run.base and not unmerged.exists()


class StoredVerdicts:
    """The engine's thread has no database connection, so reading comes before it and writing after."""

    def __init__(self, run: Run) -> None:
        self._project_id = run.project_id
        self._lessons: list[Lesson] = []
        kept = KeptVerdicts.objects.filter(project=run.project_id).first()
        self._memory = Memory.from_bytes(bytes(kept.content)) if kept else Memory()

    def load(self) -> Memory:
        return self._memory

    def save(self, lesson: Lesson) -> None:
        self._lessons.append(lesson)

    def write(self) -> None:
        """In the transaction that ends the job."""
        if self._lessons:
            kept, _ = KeptVerdicts.objects.select_for_update().get_or_create(project_id=self._project_id)
            memory = Memory.from_bytes(bytes(kept.content))
            for lesson in self._lessons:
                memory.learn(lesson)
            kept.content = memory.to_bytes()
            kept.save()
