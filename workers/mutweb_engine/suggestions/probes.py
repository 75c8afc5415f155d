"""Two runners that try the same inputs: one on the original, and one on a mutant."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mutweb_contract.probe_messages import Batch, Check, Checked, Observation, Script
from mutweb_engine.code.job import Suite
from mutweb_engine.mutants import Mutant
from mutweb_engine.runner import Runner, RunnerLost
from mutweb_engine.suggestions import bulk, cells
from mutweb_engine.suggestions.checkout import Checkout

#: For an answer, beyond the time that its work was given.
_PATIENCE_SECONDS = 60
_MOST_SENT_WHOLE = 6
_SHAKES, _SHAKING_SECONDS = 48, 10
_IDENTIFIER = re.compile(r"\.(?:\w*_)?(?:id|uid|uuid|guid|identifier|key|token|tag|name)\b")

Pair = tuple[Observation, Observation]


class Probes:
    def __init__(
        self,
        suite: Suite,
        import_path: Sequence[str],
        checkout: Checkout,
        django_test_file: str | None = None,
    ) -> None:
        self._django = django_test_file and [suite.pytest_args, django_test_file]
        self._suite, self._import_path, self.checkout = suite, import_path, checkout
        self._runners: list[Runner] = []
        #: Parts of expressions whose values no test may assert.
        self._distrusted: set[str] = set()
        #: The same, for the mutant that is held.
        self._overlooked: set[str] = set()

    def distrust(self, about: str) -> None:
        """A test of an item failed on the original, so from now on such items count as in a set's order."""
        self._distrusted.update(re.findall(r"\.\w+\)*\[(?=\d)", about)[:1])

    def overlook(self, about: str) -> bool:
        """The mutant has this part too, though the runner did not look at it. False if it has no name."""
        names = re.findall(r"\.\w+", about)[-1:]
        self._overlooked.update(names)
        return bool(names)

    def compare_runs(self, first: Observation, second: Observation) -> None:
        """From now on, an id that differs between two runs of one input on the original is left out."""
        if not (first.trouble or second.trouble):
            values = {fact[:3]: fact.value for fact in first.facts}
            unsteady = (fact.about for fact in second.facts if values.get(fact[:3], fact.value) != fact.value)
            self._distrusted.update(name for about in unsteady for name in _IDENTIFIER.findall(about)[-1:])

    @contextmanager
    def holding(self, mutant: Mutant | None) -> Iterator[None]:
        """Puts it on the second runner's disk. After a loss, the next use starts new runners."""
        self._overlooked.clear()
        while len(self._runners) < 2:
            self._runners.append(runner := self._suite.lab.start_runner("inputs.probing"))
            if self._suite.warm_up:
                runner.send({"warm_up": self._suite.warm_up})
        try:
            with ExitStack() as during:
                if mutant:
                    during.enter_context(self._runners[1].workspace.replaced(mutant.path, mutant.content()))
                yield
        except RunnerLost:
            self.close()
            raise
        for runner in self._runners:
            runner.workspace.restore()

    @contextmanager
    def imported(self, imports: Sequence[str]) -> Iterator[None]:
        load = {"import_path": self._import_path, "imports": imports, "folders": self.checkout.folders}
        self._ask_both({**load, "django": self._django})
        yield
        self._ask_both({"unload": True})

    def run(self, batch: Batch, meanwhile: Callable[[], None] | None = None) -> list[Pair]:
        """For as many of the first scripts as both sides had time for."""
        pairs = self._observe(batch, meanwhile)
        differing = [at for at, pair in enumerate(pairs) if bulk.differs(*pair)][:_MOST_SENT_WHOLE]
        for seen in (each for pair in pairs for each in pair):
            bulk.drop(seen)
        if differing:
            scripts = [batch.scripts[at] for at in differing]
            again = self._observe(Batch(scripts, batch.seconds_each, batch.seconds_each, whole=True))
            for at, whole in zip(differing, again, strict=False):
                for seen, part in zip(pairs[at], bulk.parts(*whole) or (), strict=False):
                    seen.facts += filter(None, [part])
        return pairs

    def _observe(self, batch: Batch, meanwhile: Callable[[], None] | None = None) -> list[Pair]:
        original, mutated = self._runners
        original.send({"batch": batch})
        mutated.send({"batch": replace(batch, careful=False, names=[])})
        if meanwhile:
            meanwhile()
        wait = batch.seconds + batch.seconds_each + _PATIENCE_SECONDS
        seen = [runner.receive(list[Observation], wait)[: len(batch.scripts)] for runner in self._runners]
        for pair in zip(*seen, strict=False):
            cells.compare(*pair)
        distrusted = "|".join(rf"{re.escape(part)}\b" for part in self._distrusted | self._overlooked)
        for each in (observation for side in seen for observation in side) if distrusted else ():
            each.facts = [fact for fact in each.facts if not re.search(distrusted, fact.about)]
        return list(zip(*seen, strict=False))

    def survey(self, batch: Batch) -> list[Observation]:
        """On the original only."""
        return self._on_the_original(replace(batch, brief=True))

    def shaken(self, script: Script, seconds_each: float) -> list[Observation]:
        """On the original, each time with other stand-ins for Django's clock and chance."""
        return self._on_the_original(Batch([script] * _SHAKES, seconds_each, _SHAKING_SECONDS, shaken=True))

    def _on_the_original(self, batch: Batch) -> list[Observation]:
        self._runners[0].send({"batch": batch})
        wait = batch.seconds + batch.seconds_each + _PATIENCE_SECONDS
        return self._runners[0].receive(list[Observation], wait)[: len(batch.scripts)]

    def alone(self, script: Script, seconds: float) -> Pair | None:
        return next(iter(self.run(Batch([script], seconds, seconds, careful=True))), None)

    def check(
        self,
        files: Mapping[str, str],
        sides: Sequence[Mapping[str, str] | None],
        seconds: float,
        others: Sequence[str] = (),
        command_line: Sequence[str] = (),
        by_name: bool = False,
    ) -> list[Checked]:
        """Runs new tests on the original and on the mutant, each with its variables. None skips a side.

        `others` run after the new tests on the first side, and before them on the second, unless `by_name`.
        """
        suite, checks = self._suite, zip(self._runners, sides, strict=True)
        asked = [(runner, dict(variables)) for runner, variables in checks if variables is not None]
        in_turn = suite.one_session_at_a_time or suite.exclusive
        answers = []
        for together in [[each] for each in asked] if in_turn else [asked]:
            for runner, variables in together:
                check = Check(
                    suite.pytest_args, dict(files), list(others), variables, seconds, by_name=by_name
                )
                is_second = runner is self._runners[1]
                runner.send({"check": replace(check, others_first=is_second, command_line=[*command_line])})
            answers += [runner.receive(Checked, seconds + _PATIENCE_SECONDS) for runner, _ in together]
        return answers

    def close(self) -> None:
        while self._runners:
            self._runners.pop().hang_up()

    def _ask_both(self, request: object) -> None:
        for runner in self._runners:
            runner.send(request)
        for runner in self._runners:
            runner.receive(bool, self._suite.lab.project.settings.test_timeout)
