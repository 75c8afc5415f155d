"""Shares mutants among the jobs, in batches of neighbours, and keeps their verdicts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

from mutweb_contract.findings import Status
from mutweb_contract.messages import Examination
from mutweb_contract.report import Verification
from mutweb_engine.code import schedule, verify
from mutweb_engine.code.job import Job
from mutweb_engine.code.judge import Judge
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.ranking import Ranking
from mutweb_engine.code.schedule import BATCH_SIZE as BATCH_SIZE
from mutweb_engine.code.schedule import Batch
from mutweb_engine.code.trials import Verdict, line_edit
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant
from mutweb_engine.request import Progress
from mutweb_engine.runner import RunnerLost
from mutweb_engine.share import JUDGING

#: Timeouts and a busy machine can make a run this much longer than the whole suite for each mutant.
_SURPRISE = 2
#: Suppressed mutants in more lines are not compiled: a table would take the square of its length.
_LONG_STATEMENT = 100

_Chances = Callable[[Sequence[Mutant]], Mapping[Mutant, float]]


class Bench:
    def __init__(self, lab: Lab, jobs: Sequence[Job], profile: Profile) -> None:
        self._lab = lab
        self._jobs = jobs
        self._profile = profile
        self._judges = {job: Judge(job, profile) for job in jobs}
        #: A mutant that does not compile gets none.
        self.verdicts: dict[Mutant, Verdict] = {}
        #: Files that the project's interpreter cannot compile, and why.
        self.unreadable: dict[str, str] = {}
        #: Chance alone decided which mutants the budget reached.
        self.sampled = False
        #: Some were left for another shard.
        self.is_partial = False
        self._has_begun = False

    def judge(self, mutants: Sequence[Mutant], survival_chances: _Chances | None = None) -> None:
        for mutant in mutants:
            if mutant.suppressed and len(mutant.reach) > _LONG_STATEMENT:
                self.verdicts[mutant] = Verdict(Status.SUPPRESSED, mutant.suppressed)
        mutants = [mutant for mutant in mutants if mutant not in self.verdicts]
        while mutants:
            self._share(JUDGING, self._batches(mutants, survival_chances), self._judge_batch)
            # A test may turn out flaky after it has killed.
            excluded = self._profile.excluded
            mutants = [mutant for mutant, verdict in self.verdicts.items() if verdict.killer in excluded]

    def verify(self) -> Verification:
        checkable = [
            mutant for mutant, verdict in self.verdicts.items() if verdict.status in verify.CHECKABLE
        ]
        verification = Verification(len(checkable), [])

        def check(job: Job, batch: Batch) -> Iterator[Mutant]:
            for mutant in batch:
                if right := verify.correction(job, self._profile, mutant, self.verdicts[mutant]):
                    self.verdicts[mutant] = right
                    verification.wrong.append(mutant.id)
                yield mutant

        self._share("Verifying the slow way", [[mutant] for mutant in checkable], check)
        return verification

    def _batches(self, mutants: Sequence[Mutant], chances: _Chances | None) -> list[Batch]:
        request, profile = self._lab.request, self._profile
        slowest = len(mutants) * (profile.collection_seconds + profile.suite_seconds) / len(self._jobs)
        if request.budget_seconds is None or _SURPRISE * slowest < request.budget_seconds:
            return schedule.quickest(mutants, self._runs_at_import)
        if self._lab.project.base is None:
            self.sampled = True
            return schedule.sampled(mutants, request.seed)
        return schedule.most_promising(mutants, request, chances(mutants) if chances else {})

    def _runs_at_import(self, mutant: Mutant) -> bool:
        return self._profile.coverage.at_import(mutant.path, mutant.reach)

    def _share(
        self, stage: str, batches: list[Batch], work: Callable[[Job, Batch], Iterator[Mutant]]
    ) -> None:
        total, done, lock = sum(map(len, batches)), 0, Lock()
        waiting = iter(batches)
        self._lab.progress = Progress(stage, 0, total)

        def keep_working(job: Job) -> None:
            nonlocal done
            try:
                for batch in waiting:
                    for _ in work(job, batch):
                        with lock:
                            done += 1
                            self._lab.progress = Progress(stage, done, total)
            except BaseException:
                batches.clear()
                raise

        with ThreadPoolExecutor(len(self._jobs)) as threads:
            list(threads.map(keep_working, self._jobs[: len(batches)]))

    def _judge_batch(self, job: Job, batch: Batch) -> Iterator[Mutant]:
        if self._is_left_for_later(batch):
            self.is_partial = True
            return
        ranking = Ranking(self._profile)
        by_bytecode: dict[tuple[str, str], Verdict] = {}
        examinations: dict[Mutant, Examination] = {}
        for mutant in batch:
            try:
                if not examinations:
                    answers = job.examine(self._profile.roads[0], [line_edit(one) for one in batch])
                    examinations = dict(zip(batch, answers, strict=True))
                verdict = self._verdict(job, mutant, examinations[mutant], ranking, by_bytecode)
            except RunnerLost as error:
                job.close()
                verdict = Verdict(Status.ERROR, f"The process that watches the tests was lost: {error}.")
            if verdict:
                self.verdicts[mutant] = verdict
            yield mutant

    def _is_left_for_later(self, batch: Batch) -> bool:
        """With no time left, this shard reports them as skipped. One that is judged again stays too."""
        has_enough = self._has_begun and self._lab.request.share.enough.is_set()
        self._has_begun = True
        return has_enough and not self._lab.out_of_time() and batch[0] not in self.verdicts

    def _verdict(
        self,
        job: Job,
        mutant: Mutant,
        examination: Examination,
        ranking: Ranking,
        by_bytecode: dict[tuple[str, str], Verdict],
    ) -> Verdict | None:
        if examination.file_error:
            self.unreadable[mutant.path] = f"the project's Python cannot compile it: {examination.file_error}"
        if not examination.valid:
            return None
        if mutant.suppressed:
            return Verdict(Status.SUPPRESSED, mutant.suppressed)
        if examination.same_as_original:
            return Verdict(Status.EQUIVALENT, "It compiles to the same bytecode as the original.")
        bytecode = mutant.path, examination.digest
        if bytecode not in by_bytecode:
            by_bytecode[bytecode] = self._judges[job].verdict(mutant, examination, ranking)
        return by_bytecode[bytecode]
