"""Gives survivors an exposing input and a checked test, or the reason why not."""

import os
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from mutweb_contract.findings import Finding, Status
from mutweb_engine.code.job import Suite
from mutweb_engine.code.profile import Profile
from mutweb_engine.lab import Stopped
from mutweb_engine.mutants import Mutant
from mutweb_engine.request import Progress
from mutweb_engine.runner import RunnerLost
from mutweb_engine.sandbox import files
from mutweb_engine.selection import select_comments
from mutweb_engine.source import MAX_SOURCE_BYTES
from mutweb_engine.steering import weight_of
from mutweb_engine.suggestions import measures, strategies
from mutweb_engine.suggestions.checkout import Checkout
from mutweb_engine.suggestions.differences import NO_LITERAL
from mutweb_engine.suggestions.exposures import SLOW_SECONDS, Exposure
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.manual import ENDINGS, Manual
from mutweb_engine.suggestions.probes import Probes
from mutweb_engine.suggestions.search import Search
from mutweb_engine.suggestions.seeds import record
from mutweb_engine.suggestions.styles import Style
from mutweb_engine.suggestions.target import Target
from mutweb_engine.suggestions.together import Together
from mutweb_engine.suggestions.writing import Draft
from mutweb_engine.survivors.searched import (
    BORDERLINE,
    EXPOSED,
    INPUTS_REACHING,
    TUNABLE,
    doubt_after,
    doubt_at_best,
    doubt_without_proof,
    inputs_for_a_comment,
)

#: Most searches end early, so more are made while the time of a few full ones lasts.
_SEARCHES_PER_COMMENT, _FULL_SEARCHES_PER_COMMENT = 10, 4
_DRAFTS_PER_MUTANT = 4
#: From this weight, votes have said that a team wants such comments, even tunable or borderline ones.
_WANTED_WEIGHT = 1.2
#: A test must not depend on the order of a set or on the time zone. These never share a date.
_CONDITIONS = ({"PYTHONHASHSEED": "1", "TZ": "AAA-14"}, {"PYTHONHASHSEED": "2", "TZ": "AAA+12"})
#: Has torch and numpy round as with older vector instructions.
PLAIN_PROCESSOR = {
    "ATEN_CPU_CAPABILITY": "default",
    "MKL_CBWR": "COMPATIBLE",
    "ONEDNN_MAX_CPU_ISA": "SSE41",
    "OPENBLAS_CORETYPE": "Nehalem",
}
#: The search cannot watch a `sys.argv` that was read or bound on import, so the second check has another.
_OTHER_OPTIONS = ("-v", "-q", "-x", "-s", "--tb=short")
_SECRET = re.compile("(?i)token|key|secret|pass|auth|credential")
_NEEDS_A_PACKAGE = "Its error may mean that a package is not installed, so a test of it may fail elsewhere."
_UNSTEADY = "Its result depends on chance, on an order or on the time zone, so a test of it would be flaky."
_TROUBLES = {
    "effects": "Calling it uses folders, programs or the network, or writes files, so it is not searched.",
    "one-sided": "On some inputs only one of the two uses files, programs or the network.",
    "random": "Its result depends on chance or on a set's or folder's order, so a test of it would be flaky.",
    "order": "Its result depends on the order of a folder's entries, which each file system chooses.",
    "clock": "Its result may depend on the clock, so a test of it could be flaky.",
    "argv": "It reads the command line, so a test of it would depend on how pytest is started.",
    "gpu": "It needs a GPU, and the search runs on the CPU.",
    "lacking": _NEEDS_A_PACKAGE,
    "package": _NEEDS_A_PACKAGE,
    "unsteady": "Its result differs from run to run, so a test of it would be flaky.",
    "path": "Only text that holds the project's own path, or Python's, differs. A test would fail elsewhere.",
    "slow": f"A call of it takes more than {SLOW_SECONDS:g} s, which is too slow for a search.",
    "crash": "Calling it outside its tests ends the interpreter, or uses too much memory.",
    "endless": "On some inputs the mutant is slower or runs without end, and a test of that could hang.",
}


def suggest(suite: Suite, profile: Profile, findings: Mapping[Mutant, Finding]) -> None:
    survivors = {mutant: finding for mutant, finding in findings.items() if finding.status is Status.SURVIVED}
    if survivors and suite.lab.project.settings.suggest_seconds:
        suggester = _Suggester(
            suite, profile, survivors, Counter((each.path, each.scope) for each in findings)
        )
        try:
            suggester.work()
        finally:
            suggester.probes.close()


class _Suggester:
    def __init__(
        self,
        suite: Suite,
        profile: Profile,
        survivors: Mapping[Mutant, Finding],
        counts: Counter[tuple[str, str]],
    ) -> None:
        self._lab, self._profile, self._survivors, self._counts = suite.lab, profile, survivors, counts
        self._lab.progress = Progress("Recording the tests' inputs")
        sources = [*(mutant.path for mutant in survivors), *self._lab.project.mutable_files()]
        self._hints = Hints(self._lab.snapshot, sources, sorted(profile.test_files))
        docs = self._lab.project.files_ending(ENDINGS)
        self._manual = Manual(self._lab.snapshot, docs, self._hints, self._lab.project.subfolder)
        for mutant, finding in survivors.items():
            finding.measures |= measures.of_place(mutant.scope, self._manual) | measures.of_edit(mutant)
        likeliest = sorted(survivors, key=lambda mutant: -mutant.appeal)
        self._targets = {mutant: Target(mutant, self._hints, profile) for mutant in likeliest}
        self._recording = record(suite, profile, list(self._targets.values()))
        checkout, django = Checkout(self._lab.project, profile.test_files), self._recording.django_test_file
        self.probes = Probes(suite, self._recording.import_path, checkout, django)
        # The first test to need a database waits for its migrations.
        setting_up = max(each.seconds for each in profile.traced.values()) if django else 0
        self._check_seconds = 20 + 5 * profile.collection_seconds + 2 * setting_up

    def work(self) -> None:
        waiting, settings, started = dict(self._survivors), self._lab.project.settings, time.monotonic()
        most = in_any_time = len(waiting)
        if not self._lab.request.suggest_all:
            most = min(most, _SEARCHES_PER_COMMENT * settings.max_comments)
            in_any_time = _FULL_SEARCHES_PER_COMMENT * settings.max_comments
        for done in range(most):
            is_late = (
                done >= in_any_time and time.monotonic() - started > in_any_time * settings.suggest_seconds
            )
            if is_late or not (mutant := self._next(waiting)):
                break
            self._lab.progress = Progress("Searching for inputs that expose survivors", done, most)
            finding = waiting.pop(mutant)
            try:
                finding.unsuggested = (
                    "The time budget ran out." if self._lab.out_of_time() else self._search(mutant)
                )
            except RunnerLost as error:
                finding.unsuggested = f"The process that tries inputs was lost: {error}."
            except Stopped:
                raise
            except Exception as error:  # The verdicts stand without a suggestion.
                self.probes.close()
                finding.unsuggested = f"mutweb's search failed, with {type(error).__name__}."
            self._cast_doubt(finding)
        self._check_together()
        # What the limit on searches left out has no better claim than what was searched in vain.
        for finding in waiting.values() if self._next(waiting) else ():
            self._cast_doubt(finding)
        for finding in waiting.values():
            finding.rule = finding.rule or self._doubt_at_best(finding)

    def _rules_off(self, finding: Finding) -> list[str]:
        is_wanted = weight_of(self._lab.request.weights, finding.operator, finding.context) >= _WANTED_WEIGHT
        return [*self._lab.project.settings.rules_off, *[TUNABLE.name, BORDERLINE.name] * is_wanted]

    def _doubt_at_best(self, unsearched: Finding) -> str | None:
        if unsearched.rule:
            return None
        doubt = doubt_at_best(unsearched.measures, self._rules_off(unsearched))
        return doubt.name if doubt else None

    def _cast_doubt(self, finding: Finding) -> None:
        turned_off = self._rules_off(finding)
        if doubt := doubt_after(finding.measures, turned_off) or doubt_without_proof(
            finding.measures, turned_off
        ):
            finding.rule = finding.rule or doubt.name

    def _next(self, waiting: Mapping[Mutant, Finding]) -> Mutant | None:
        """One that would be a comment as things stand. Each search changes who would."""
        request, project = self._lab.request, self._lab.project
        if not request.suggest_all:
            drafts = [
                replace(finding, rule=rule, measures=finding.measures | {EXPOSED: 1})
                if mutant in waiting and (rule := self._doubt_at_best(finding))
                else replace(finding)
                for mutant, finding in self._survivors.items()
            ]
            select_comments(drafts, request.weights, project.settings.max_comments, request.steering)
            shown = {draft.id for draft in drafts if draft.commented}
            return next((mutant for mutant in waiting if mutant.id in shown), None)
        return next(iter(waiting), None)

    def _search(self, mutant: Mutant) -> str | None:
        """Gives the reason when there is no test."""
        lab, finding, target = self._lab, self._survivors[mutant], self._targets[mutant]
        settings = lab.project.settings
        strategy = strategies.STRATEGIES[settings.suggest_strategy or strategies.DEFAULT]
        made = strategy(self._counts[mutant.path, mutant.scope])
        search = Search(target, self._hints, self._recording, self.probes, made, lab.request.seed)
        style, reason = Style.beside(lab.snapshot, mutant.path, self._test_files(target)), None
        enough = (
            None if lab.request.suggest_all else inputs_for_a_comment(settings.rules_off, finding.measures)
        )
        with self.probes.holding(mutant):
            exposures = search.exposures(settings.suggest_seconds, enough)
            for _ in range(_DRAFTS_PER_MUTANT):
                with self.probes.imported(search.imports):
                    exposure = next(exposures, None)
                if not exposure or not (reason := self._offer(exposure, mutant, style, search.variables)):
                    break
        finding.measures |= measures.of_search(search)
        if finding.suggested_test or reason:
            return reason
        if reason := _trouble(search):
            del finding.measures[INPUTS_REACHING]
            return reason
        if target.is_anywhere and search.tried:
            return (
                f"It runs on import, and none of {search.tried:,} inputs showed a difference. "
                "That does not prove that none would."
            )
        if not search.reached:
            stopped = " Some use files, programs or the network." * bool(search.troubles["effects"])
            return f"No call that reaches it could be written down outside its tests.{stopped}"
        return (
            f"None of {search.reached:,} inputs that reach it showed a difference. "
            "That does not prove that none would."
        )

    def _offer(
        self,
        exposure: Exposure,
        mutant: Mutant,
        style: Style,
        variables: Sequence[str],
        sets_path: bool = False,
    ) -> str | None:
        """The mutant's code reads those `variables` of the environment."""
        finding = self._survivors[mutant]
        try:
            draft = Draft(exposure, mutant.scope, self._recording.modules.values(), self._recording.marks)
            test = draft.test(style, self._recording.folders if sets_path else None)
            today, changed = draft.sentences(style)
        except (*NO_LITERAL, LookupError, StopIteration, ArithmeticError):  # Facts are untrusted.
            test = None
        if not test:
            return "An input exposes it, but no short test could be written from that."
        if any(
            value.casefold() in f"{test} {today} {changed}".casefold() for value in self._inherited.values()
        ):
            return "Its result holds an environment variable's value, so a test of it would fail elsewhere."
        if self._lab.is_named_in(test):
            return "Its input holds the project's own path, so a test of it would fail elsewhere."
        new = {style.path: test}
        first, mutated = self.probes.check(new, [_CONDITIONS[0], _CONDITIONS[0]], self._check_seconds)
        if first.failed and not sets_path and not any("::" in each for each in first.failed):
            # Its imports failed. The project's tests may each add to `sys.path`.
            return self._offer(exposure, mutant, style, variables, sets_path=True)
        about = exposure.difference.original.about if exposure.difference.original else ""
        if first.failed:
            self.probes.distrust(about)
        if not (first.passed and not first.failed and mutated.failed):
            return "An input seemed to expose it, but under pytest the test from that did not hold."
        # A secret may show in the test encoded, and a test that sets one variable may need another unset.
        elsewhere = {name: value[::-1] for name, value in self._inherited.items() if _SECRET.search(name)}
        elsewhere |= {name: "1" for name in variables if "setenv(" in test and name not in test}
        [second] = self.probes.check(
            new,
            [elsewhere | _CONDITIONS[1] | PLAIN_PROCESSOR, None],
            self._check_seconds,
            command_line=[*_OTHER_OPTIONS, style.path],
        )
        if second.failed or not second.passed:
            self.probes.distrust(about)
            return "Its test depends on an order, rounding, the environment or the command line."
        if not any("::" in each for each in mutated.failed):
            changed = "With this change the test's imports fail."
        finding.suggested_test, finding.suggested_path = test, style.path
        finding.difference = f"{today} {changed}"
        finding.measures |= measures.of_exposure(exposure) | measures.of_names(exposure, self._manual)
        return None

    @cached_property
    def _inherited(self) -> dict[str, str]:
        """The variables that the project's code names. They may be secrets."""
        given, project = self._lab.request.environment, self._lab.project
        sources = (files.read(self._lab.snapshot, path, MAX_SOURCE_BYTES) for path in project.mutable_files())
        named = {each.decode() for source in sources for each in re.findall(rb"""["'](\w+)["']""", source)}
        inherited = (os.environ if given is None else given).items()
        named -= project.settings.env.keys()
        return {name: value for name, value in inherited if name in named and len(value) > 3}

    def _check_together(self) -> None:
        """Withdraws a test that fails beside the other new ones, or makes one of the project's own fail."""
        offered = [each for each in self._survivors.values() if each.suggested_test]
        self._lab.progress = Progress("Checking the new tests together")
        together = Together(self.probes, self._profile, offered, self._check_seconds)
        kept = together.getting_along(offered)
        _withdraw(offered, kept, "Its test does not get along with the other tests.")
        _withdraw(kept, together.steady(kept), _UNSTEADY)

    def _test_files(self, target: Target) -> list[str]:
        """Node ids start at pytest's root, which need not be the repository's."""
        names = [test.partition("::")[0] for test in islice(target.tests or self._profile.tests, 200)]
        paths = {
            name: path
            for name in set(names)
            for path in self._profile.test_files
            if f"/{path}".endswith(f"/{name}")
        }
        return [paths[name] for name in names if name in paths] or sorted(self._profile.test_files)


def _withdraw(offered: Sequence[Finding], kept: Sequence[Finding], reason: str) -> None:
    ids = {finding.id for finding in kept}
    for finding in (each for each in offered if each.id not in ids):
        finding.suggested_test = finding.suggested_path = finding.difference = None
        finding.unsuggested = reason


def _trouble(search: Search) -> str | None:
    """One that stood in the way of the search as a whole, or of an input that would have done."""
    for name, reason in _TROUBLES.items():
        count = search.troubles[name]
        if count and (
            name in ("random", "order", "clock", "unsteady", "path", "endless", "one-sided", "lacking")
            or (2 * count > search.reached and (name in ("gpu", "package") or 4 * count > search.tried))
        ):
            return reason
    return None
