"""A clock that can be patched is stopped. A generator that outlives the input makes it one of chance."""

import pytest

from tests.engine.test_suggestions import searched

TEST = "from acts import act\ndef test_act(): assert act(0) == 0\n"


def acting(head, statement):
    return f"{head}  # pragma: no mutate\ndef act(n):\n    {statement}  # pragma: no mutate\n    return -n\n"


@pytest.mark.parametrize(
    ("head", "statement", "patched"),
    [
        ("import time", "time.time()", '"time.time"'),
        ("from time import monotonic as now", "now()", '"acts.now"'),
        ("import time", "time.time(), time.perf_counter_ns()", '"time.perf_counter_ns"'),
    ],
)
def test_the_test_stops_the_clock(head, statement, patched, tmp_path):
    finding = searched(tmp_path, acting(head, statement), TEST, "return n", seconds=20)
    assert f"monkeypatch.setattr({patched}, lambda: " in (finding.suggested_test or finding.unsuggested)


@pytest.mark.parametrize(
    ("head", "statement"),
    [
        ("import datetime, time", "time.time(), datetime.date.today()"),
        ("import time; START = time.monotonic()", "n *= time.monotonic() > START"),
        ("import time", "time.localtime(time.time())"),
        ("import datetime, time", "datetime.datetime.fromtimestamp(time.time())"),
    ],
)
def test_no_clock_is_stopped_where_the_machine_would_still_show(head, statement, tmp_path):
    code = acting(head, statement)
    finding = searched(tmp_path, code, TEST, "return n", seconds=2)
    assert (finding.suggested_test, "clock" in finding.unsuggested) == (None, True)


TICKET = """import time
class Ticket:
    def __init__(self): self._bought = time.time()  # pragma: no mutate
    def is_valid(self):
        return time.time() - self._bought < 3600
"""


def test_time_passes_up_to_a_boundary(tmp_path):
    tests = "from acts import Ticket\ndef test_new():\n    ticket = Ticket()\n    assert ticket.is_valid()\n"
    test = searched(tmp_path, TICKET, tests, "return time.time() - self._bought <= 3600", 60).suggested_test
    assert test.count("monkeypatch.setattr(") == 2 and test.endswith("assert ticket.is_valid() is False\n")


@pytest.mark.parametrize(
    ("head", "statement"),
    [
        ("import random; DICE = random.Random()", "DICE.random()"),
        ("import random; DICE = random.Random(1)", "DICE.random()"),
        ("import numpy; DICE = numpy.random.default_rng()", "DICE.random()"),
        ("import numpy; DICE = numpy.random.RandomState()", "DICE.random()"),
        ("import numpy; DICE = {1: [numpy.random.default_rng()]}", "DICE[1][0].random()"),
        ("import torch; DICE = [torch.Generator()]", "torch.rand(1, generator=DICE[0])"),
        ("import numpy.random", "numpy.random.random()"),
    ],
)
def test_a_draw_from_a_generator_that_was_made_on_import_leaves_no_test(head, statement, tmp_path):
    finding = searched(tmp_path, acting(head, statement), TEST, "return n", seconds=2)
    assert (finding.suggested_test, "chance" in finding.unsuggested) == (None, True)


def test_a_generator_that_the_call_seeds_is_no_chance(tmp_path):
    assert searched(
        tmp_path, acting("import random", "random.Random(1).random()"), TEST, "return n"
    ).suggested_test


def test_a_result_that_holds_for_part_of_the_day_leaves_no_test(tmp_path):
    code = acting("import time", "n *= time.localtime(0).tm_hour < 18")
    finding = searched(tmp_path, code, TEST, "return n", seconds=20)
    assert (finding.suggested_test, "time zone" in finding.unsuggested) == (None, True)
