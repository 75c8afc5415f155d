"""Runs the new tests beside each other and the project's own, and finds those that do no harm."""

from collections.abc import Callable, Mapping, Sequence

from mutweb_contract.findings import Finding
from mutweb_engine.code.profile import Profile
from mutweb_engine.runner import RunnerLost
from mutweb_engine.suggestions.exposures import SLOW_SECONDS
from mutweb_engine.suggestions.patch import files_of
from mutweb_engine.suggestions.probes import Probes

_WHOLE_SUITE_SECONDS = 30
#: A test that depends on the order of two strings in a set gets past each hash seed half the time.
#: Each seed has a time zone, as hours from UTC. With those of the first checks they go round the day.
_MORE_SEEDS_AND_ZONES = ({3: -9, 4: -6}, {5: -3, 6: 3}, {7: 6, 8: 9})
#: One of the project's own tests may fail by chance, so the new ones are blamed only if it fails this often.
_FAILURES_IN_A_ROW = 3
_NOTHING_PASSED = "<no test passed>"

Sides = Sequence[Mapping[str, str] | None]


class Together:
    def __init__(self, probes: Probes, profile: Profile, offered: Sequence[Finding], seconds: float) -> None:
        """One session with one new test may take `seconds`."""
        self._probes, self._profile = probes, profile
        covering = {test.partition("::")[0] for each in offered for test in each.covered_by}
        own = profile.runnable(profile.tests)
        if profile.suite_seconds >= _WHOLE_SUITE_SECONDS:
            own = [test for test in own if test.partition("::")[0] in covering]
            own = own if profile.cost(own) < _WHOLE_SUITE_SECONDS else []
        self._own = own
        self._seconds = seconds + len(offered) * SLOW_SECONDS + 5 * profile.cost(own)
        #: By whether the files ran in the order of their names.
        self._failing_anyway: dict[bool, set[str]] = {}

    def getting_along(self, offered: list[Finding]) -> list[Finding]:
        """Those that pass before, among and after the project's own tests, and leave them passing."""
        return _harmless([], offered, self._spoil)

    def steady(self, offered: list[Finding]) -> list[Finding]:
        """Those that pass under more hash seeds and time zones."""
        for pair in _MORE_SEEDS_AND_ZONES:
            sides = [{"PYTHONHASHSEED": str(seed), "TZ": f"AAA{-hours:+}"} for seed, hours in pair.items()]
            offered = _harmless([], offered, lambda each: bool(self._failures(each, sides)))  # noqa: B023
        return offered

    def _spoil(self, findings: list[Finding]) -> bool:
        sides: Sides = [{}, {} if self._own else None]
        # A teardown in one of the project's files can hide from the next what the new tests left behind.
        is_among = len({test.partition("::")[0] for test in self._own}) > 1
        return self._spoil_in(findings, sides) or (
            is_among and self._spoil_in(findings, [{}, None], by_name=True)
        )

    def _spoil_in(self, findings: list[Finding], sides: Sides, by_name: bool = False) -> bool:
        suspects = set(self._own)
        for _ in range(_FAILURES_IN_A_ROW):
            failed = self._failures(findings, sides, self._own, by_name)
            if failed.difference(self._own):
                return True
            if failed and by_name not in self._failing_anyway:
                self._failing_anyway[by_name] = self._failures([], sides, self._own, by_name)
            if not (suspects := (suspects & failed).difference(self._failing_anyway.get(by_name, ()))):
                return False
        return True

    def _failures(
        self, findings: list[Finding], sides: Sides, others: Sequence[str] = (), by_name: bool = False
    ) -> set[str]:
        try:
            with self._probes.holding(None):
                results = self._probes.check(
                    files_of(findings), sides, self._seconds, others, by_name=by_name
                )
        except RunnerLost:
            return {_NOTHING_PASSED}
        failed = {test for each in results for test in each.failed} - self._profile.left_out().keys()
        return failed if all(each.passed for each in results) else {*failed, _NOTHING_PASSED}


def _harmless(
    kept: list[Finding], more: list[Finding], fails: Callable[[list[Finding]], bool]
) -> list[Finding]:
    """By halving, so that one bad test among many takes few runs to find."""
    if not more or not fails(kept + more):
        return kept + more
    half = len(more) // 2
    return _harmless(_harmless(kept, more[:half], fails), more[half:], fails) if half else kept
