"""Shares mutants among the jobs, in batches of neighbours, and keeps their verdicts."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from threading import Lock

from mutweb_contract.findings import Status
from mutweb_contract.messages import Examination
from mutweb_contract.report import Verification
from mutweb_engine.code import verify
from mutweb_engine.code.job import Job
from mutweb_engine.code.judge import Judge
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.ranking import Ranking
from mutweb_engine.code.trials import Verdict, line_edit
from mutweb_engine.lab import Lab
from mutweb_engine.mutants import Mutant
from mutweb_engine.request import Progress
from mutweb_engine.runner import RunnerLost
from mutweb_engine.selection import promise

BATCH_SIZE = 24

_Batch = Sequence[Mutant]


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

    def judge(self, mutants: Sequence[Mutant]) -> None:
        while mutants:
            self._share("Testing mutants", self._batches(mutants), self._judge_batch)
            # A test may turn out flaky after it has killed.
            excluded = self._profile.excluded
            mutants = [mutant for mutant, verdict in self.verdicts.items() if verdict.killer in excluded]

    def verify(self) -> Verification:
        checkable = [
            mutant for mutant, verdict in self.verdicts.items() if verdict.status in verify.CHECKABLE
        ]
        verification = Verification(len(checkable), [])

        def check(job: Job, batch: _Batch) -> Iterator[Mutant]:
            for mutant in batch:
                if right := verify.correction(job, self._profile, mutant, self.verdicts[mutant]):
                    self.verdicts[mutant] = right
                    verification.wrong.append(mutant.id)
                yield mutant

        self._share("Verifying the slow way", [[mutant] for mutant in checkable], check)
        return verification

    def _batches(self, mutants: Sequence[Mutant]) -> list[_Batch]:
        """Neighbours tend to fall to the same test. Under a budget, the most promising go first."""
        batches: list[_Batch] = []
        by_scope = sorted(mutants, key=lambda mutant: (mutant.path, mutant.scope))
        for _, group in groupby(by_scope, key=lambda mutant: (mutant.path, mutant.scope)):
            same = list(group)
            batches += [same[start : start + BATCH_SIZE] for start in range(0, len(same), BATCH_SIZE)]
        request = self._lab.request
        if request.budget_seconds is not None:
            return sorted(
                batches, key=lambda batch: -max(promise(m.operator, request.weights) for m in batch)
            )
        # The long ones first, so that no job is left alone with one at the end.
        return sorted(batches, key=lambda batch: (-sum(map(self._runs_at_import, batch)), -len(batch)))

    def _runs_at_import(self, mutant: Mutant) -> bool:
        return self._profile.coverage.at_import(mutant.path, mutant.reach)

    def _share(
        self, stage: str, batches: list[_Batch], work: Callable[[Job, _Batch], Iterator[Mutant]]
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

    def _judge_batch(self, job: Job, batch: _Batch) -> Iterator[Mutant]:
        ranking = Ranking(self._profile)
        by_bytecode: dict[str, Verdict] = {}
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

    def _verdict(
        self,
        job: Job,
        mutant: Mutant,
        examination: Examination,
        ranking: Ranking,
        by_bytecode: dict[str, Verdict],
    ) -> Verdict | None:
        if examination.file_error:
            self.unreadable[mutant.path] = f"the project's Python cannot compile it: {examination.file_error}"
        if not examination.valid:
            return None
        if mutant.suppressed:
            return Verdict(Status.SUPPRESSED, mutant.suppressed)
        if examination.same_as_original:
            return Verdict(Status.EQUIVALENT, "It compiles to the same bytecode as the original.")
        if examination.digest not in by_bytecode:
            if self._lab.out_of_time():
                return Verdict(Status.SKIPPED, "The time budget ran out.")
            by_bytecode[examination.digest] = self._judges[job].verdict(mutant, examination, ranking)
        return by_bytecode[examination.digest]
