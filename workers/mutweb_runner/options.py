"""Overrides those of a project's pytest options that would blur a verdict."""

from __future__ import annotations

from typing import Any

_OVERRIDES = {
    # Coverage thresholds fail a run in which every test passed, and their tracer displaces ours.
    "no_cov": True,
    # Distribution would move the tests out of the process that holds the mutant.
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "forked": False,
    # Two runs must agree.
    "randomly_reorganize": False,
    "randomly_reset_seed": False,
    "random_order_enabled": False,
    "random_order_bucket": "none",
    # A retry would hide a flaky test.
    "reruns": 0,
    # Which tests run, and when to stop, is the engine's decision.
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "stepwise": False,
    "testmon": False,
    "usepdb": False,
    "benchmark_disable": True,
    # Nobody reads the output.
    "no_header": True,
}
_SEEDS = {"randomly_seed": 1, "hypothesis_seed": "1"}


def override(options: Any) -> None:
    for name, value in _OVERRIDES.items():
        if hasattr(options, name):
            setattr(options, name, value)
    for name, seed in _SEEDS.items():
        if getattr(options, name, seed) in (None, "default", "last"):
            setattr(options, name, seed)
