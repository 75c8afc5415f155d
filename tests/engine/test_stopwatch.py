from types import SimpleNamespace

import pytest

from mutweb_runner.inputs import stopwatch


@pytest.mark.parametrize(("waits", "seconds"), [(0, 0.75), (1, 30)], ids=["kept waiting", "chose to wait"])
def test_time_off_the_processor_counts_only_if_the_input_chose_it(waits, seconds, monkeypatch):
    usages = iter(
        [
            SimpleNamespace(ru_nvcsw=4, ru_utime=2, ru_stime=1),
            SimpleNamespace(ru_nvcsw=4 + waits, ru_utime=2.5, ru_stime=1.25),
        ]
    )
    monkeypatch.setattr(stopwatch, "getrusage", lambda _: next(usages))
    monkeypatch.setattr(stopwatch, "perf_counter", iter([100, 130]).__next__)
    assert stopwatch.Stopwatch().seconds() == seconds
