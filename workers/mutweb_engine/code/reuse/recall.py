"""Finds the earlier verdicts that still hold, and writes down the new ones."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from mutweb_contract.findings import DETECTED, Status
from mutweb_contract.messages import COLLECTION
from mutweb_contract.report import Note
from mutweb_engine.code.job import Job
from mutweb_engine.code.judge import survivors_get_whole_suite
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.reuse.conditions import conditions_of
from mutweb_engine.code.reuse.inventory import take_inventory
from mutweb_engine.code.reuse.memory import Lesson, Record, VerdictStore
from mutweb_engine.code.reuse.reach import Ground, Reach
from mutweb_engine.code.reuse.units import digest_of
from mutweb_engine.code.trials import Verdict, covering_tests, reaching_steps
from mutweb_engine.mutants import Mutant
from mutweb_engine.runner import RunnerLost

#: After a run this long, something may have been installed meanwhile, so that is looked at again.
_LONG_RUN_SECONDS = 10
_SUBJECT = "Reused from earlier runs"


def reuse_note(reused: int, judged: int) -> Note:
    return Note(
        "reuse", _SUBJECT, f"{reused:,} of {judged:,} verdicts: nothing that they depend on has changed."
    )


class Recall:
    def __init__(self, job: Job, profile: Profile, store: VerdictStore) -> None:
        self._job, self._profile, self._store, self._lab = job, profile, store, job.suite.lab
        traces = [step.trace for step in profile.traced.values() if step.trace]
        loaded = {path for trace in traces for path in trace.called}
        inventory = take_inventory(self._lab.snapshot, loaded, profile.test_files)
        read = {path for trace in traces for path in trace.read if path.startswith("/")}
        self._outside = sorted({*read, *inventory.linked})
        self._surroundings, self._began = self._look_outside(), time.monotonic()
        collection = profile.traced[COLLECTION].trace
        loaded_first = collection.called if collection else {}
        self._conditions = conditions_of(job.suite, inventory, self._surroundings or "", loaded_first)
        self._common = digest_of(self._conditions)
        self._reach = Reach(inventory, profile, self._lab.snapshot)
        self._memory = store.load()
        self._grounds: dict[tuple[object, ...], Ground | None] = {}
        self._obstacle = None
        if self._surroundings is None:
            self._obstacle = "the installed packages and linked folders could not all be looked at"
        elif collection is None or collection.unknown:
            self._obstacle = "importing the tests connects to a server, whose answers may change"

    def verdicts(self, mutants: Iterable[Mutant]) -> dict[Mutant, Verdict]:
        found = {}
        for mutant in mutants:
            records = [] if mutant.suppressed or self._obstacle else self._memory.of(mutant.id)
            if record := next((each for each in records if self._holds(mutant, each)), None):
                whole_row = self._lab.request.matrix and bool(record.all_killers)
                found[mutant] = Verdict(
                    record.status,
                    record.reason,
                    covering_tests(self._profile, mutant),
                    record.killer,
                    all_killers=record.all_killers if whole_row else (),
                    row_is_whole=whole_row,
                    reused=True,
                )
        return found

    def keep(
        self, verdicts: Mapping[Mutant, Verdict], overturned: Collection[str]
    ) -> tuple[list[str], str] | None:
        """When every verdict can be reused, gives what they rest on outside the project, and its digest."""
        if self._obstacle:
            return None
        records: dict[str, Record | None] = dict.fromkeys(overturned)
        is_brief = time.monotonic() - self._began < _LONG_RUN_SECONDS
        if is_steady := is_brief or self._look_outside() == self._surroundings:
            for mutant, verdict in verdicts.items():
                if mutant.id not in overturned and (record := self._record(mutant, verdict)):
                    records[mutant.id] = record
        if records or self._conditions != self._memory.conditions:
            self._store.save(Lesson(records, self._conditions))
        ran = (mutant for mutant, each in verdicts.items() if each.status in (*DETECTED, Status.SURVIVED))
        unrecorded = [verdicts[each] for each in ran if not (verdicts[each].reused or records.get(each.id))]
        # A killer whose id the mutant changed cannot be found again, but it is one of the suite.
        are_renamed = all(each.killer and each.killer not in self._profile.position for each in unrecorded)
        is_whole = not unrecorded or (are_renamed and self._reach.of_tests(self._profile.tests))
        return (self._outside, self._surroundings or "") if is_steady and is_whole else None

    def notes(self, verdicts: Collection[Verdict]) -> list[Note]:
        judged = [each for each in verdicts if each.status in (*DETECTED, Status.SURVIVED)]
        earlier = self._memory.conditions
        changed = [name for name, digest in self._conditions.items() if earlier.get(name, digest) != digest]
        if reused := sum(verdict.reused for verdict in judged):
            return [reuse_note(reused, len(judged))]
        if judged and self._obstacle:
            message = f"No verdict: {self._obstacle}."
        elif judged and earlier and self._lab.request.share.is_all:
            cause = " and to ".join(changed) or "code that their tests can run"
            message = f"No verdict, after a change to {cause}."
        else:
            return []
        return [Note("reuse", _SUBJECT, message)]

    def _look_outside(self) -> str | None:
        try:
            return self._job.surroundings(self._outside)
        except RunnerLost:
            self._job.close("fresh")
            return None

    def _record(self, mutant: Mutant, verdict: Verdict) -> Record | None:
        if verdict.basis is None:
            return None
        leaks = {test: tuple(sorted(regions)) for test, regions in verdict.leaks.items()}
        row = tuple(verdict.all_killers) if verdict.row_is_whole else ()
        basis = "suite" if row else verdict.basis
        record = Record(
            "", verdict.status, basis, int(time.time()), verdict.reason, verdict.killer, row, leaks
        )
        # On import a mutant meets every test's decorators, and any of them may be what breaks.
        meets_all = basis == "suite" and reaching_steps(self._profile, mutant)[:1] == [COLLECTION]
        if (ground := self._ground(mutant, record)) and not row and not meets_all:
            record = replace(record, detours=self._reach.detours(verdict.footprint, ground))
        key = self._key(mutant, record)
        return replace(record, key=key) if key else None

    def _holds(self, mutant: Mutant, record: Record) -> bool:
        """One that was reached with less care than this run would take does not."""
        if record.status is Status.SURVIVED:
            if record.basis != "suite" and survivors_get_whole_suite(self._lab, self._profile):
                return False
        elif self._lab.request.matrix and record.killer and not record.all_killers:
            return False
        return self._key(mutant, record) == record.key

    def _key(self, mutant: Mutant, record: Record) -> str | None:
        ground, own = self._ground(mutant, record), self._reach.of_mutant(mutant, record.detours)
        if not (ground and own) or record.killer in self._profile.left_out():
            return None
        return digest_of(self._common, own, _basis(record), ground.digest).hex()

    def _ground(self, mutant: Mutant, record: Record) -> Ground | None:
        if not (steps := reaching_steps(self._profile, mutant)):
            return None
        place = _basis(record) + (
            () if record.basis == "suite" else (mutant.path, mutant.reach, mutant.wide_reach)
        )
        if place not in self._grounds:
            tests = self._tests(record, self._profile.tests if steps[0] == COLLECTION else steps)
            self._grounds[place] = self._reach.of_tests(self._profile.runnable(tests))
        return self._grounds[place]

    def _tests(self, record: Record, covering: Sequence[str]) -> Sequence[str]:
        """Those that the verdict rests on, as the suite is now. None at all if it has lost one."""
        profile, killer = self._profile, record.killer
        if record.basis == "suite":
            return profile.tests
        if not all(test in profile.position for test in [*record.leaks, *filter(None, [killer])]):
            return []
        if killer is None:
            return profile.witnesses(covering, {test: set(each) for test, each in record.leaks.items()})
        if record.basis == "killer":
            return [*profile.needs(killer), killer]
        up_to_killer = profile.tests[: profile.position[killer] + 1]
        if killer not in covering:
            return up_to_killer
        return sorted({*profile.witnesses(covering, {})} & {*up_to_killer}, key=profile.position.__getitem__)


def _basis(record: Record) -> tuple[object, ...]:
    return record.basis, record.killer, *record.leaks.items()
