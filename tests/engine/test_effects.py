"""What a clean run shows of each mutant, and what that does to the order of the work."""

import random
import sys
from textwrap import dedent

import pytest

from benchmarks.searching import watch
from mutweb_contract.findings import Finding, Status
from mutweb_engine.code import forecast, schedule
from mutweb_engine.effects import chance, is_quiet
from mutweb_engine.mutants import mutants_of
from mutweb_engine.request import RunRequest
from mutweb_engine.source import Source
from mutweb_engine.steering import Steering

SO_FAR = {"loaded": 1, "reached": 1, "unwatched": 1}


def effects_in(project, python=sys.executable):
    """By the line that each mutant of shop.py makes."""
    mutants = mutants_of(Source("shop.py", (project.folder / "shop.py").read_bytes()))
    findings = [Finding(each.id, "code", each.operator, Status.SKIPPED, path="shop.py") for each in mutants]
    seen = watch(RunRequest(project.folder, python=str(python), environment=project.environment), findings)
    return {(m.lines[0], m.source.whole_lines(m.edit)[1].strip()): seen.get(m.id) for m in mutants}


def shop(sample, code, tests):
    return sample().write("shop.py", dedent(code)).write("test_shop.py", f"import shop\n{dedent(tests)}")


SHOP = """\
    import re
    RATES = {"near": 2, "far": 5}
    CODE = re.compile("[a-z]+")
    def fee(kilos, zone, extra=0):
        if kilos > 30:
            return 0
        elif kilos >= 10 and zone:
            return RATES[zone] * kilos + extra
        return wrap(kilos, size=1, paper="red")
    def wrap(kilos, size=1, paper="brown"):
        return kilos
    def first(parcel):
        return parcel and parcel.name
    def codes(words):
        return [word + "!" for word in words if CODE.match(word)]
    class Cart:
        def __init__(self):
            self.total = 0
            self.note = "new"
            self.total = 0
        def add(self, price):
            self.total += price
            return self.log()
        def log(self):
            pass
    def check(limit):
        return int("x" + limit, 10)
    def ratio(a, b):
        return a / b
    def doubled(n):
        total = n + 1
        total *= 2
        return total
    def are_twins(stack):
        return stack.pop() == stack.pop()
    def is_small(n):
        return n < 300
    def tiny(n):
        return 10 ** -n
    def padding(n):
        return len(b" " * (n + 1))
    """
SHOP_TESTS = """\
    import pytest
    def test_near(): assert shop.fee(10, "near", 1) == 21
    def test_light(): assert shop.fee(1, "far", 1) == 1
    def test_first(): assert shop.first(None) is None
    def test_codes(): assert shop.codes(["1"]) == []
    def test_cart(): shop.Cart().add(0)
    def test_check():
        with pytest.raises(ValueError): shop.check("1")
        with pytest.raises(ZeroDivisionError): shop.ratio(1, 0)
    def test_others():
        shop.doubled(1), shop.are_twins([1, 2]), shop.tiny(10**9), shop.padding(10**6)
        for n in range(400): shop.is_small(n)
    """
EXPECTED = {
    (5, "if kilos >= 30:"): {"reached": 2},
    (5, "if kilos <= 30:"): {"reached": 2, "branch": 2},
    (7, "elif kilos > 10 and zone:"): {"reached": 2, "branch": 1},
    (7, "elif kilos >= 10 or zone:"): {"reached": 2, "branch": 1},
    (8, "return RATES[zone] * kilos - extra"): {"reached": 1, "result": 1},
    (2, 'RATES = {"near": 3, "far": 5}'): {"reached": 1, "stored": 1, "result": 1},
    (2, 'RATES = {"XXnear": 2, "far": 5}'): {"reached": 1, "stored": 1, "raises": 1},
    (2, 'RATES = {"near": 2, "far": 6}'): {"reached": 1, "stored": 1},
    (3, 'CODE = re.compile("XX[a-z]+")'): {"reached": 1, "stored": 1},
    (4, "def fee(kilos, zone, extra=1):"): {"reached": 1, "stored": 1},
    (9, 'return wrap(kilos, paper="red")'): {"reached": 1},
    (9, "return wrap(kilos, size=1)"): {"reached": 1, "unknown": 1},
    (13, "return parcel or parcel.name"): {"reached": 1, "raises": 1},
    (15, 'return [word - "!" for word in words if CODE.match(word)]'): {},
    (19, 'self.note = "XXnew"'): {"reached": 1, "stored": 1},
    (20, "pass"): {"reached": 1},
    (22, "pass"): {"reached": 1},
    (23, "return None"): {"reached": 1, "skips": 1},
    (27, 'return int("XXx" + limit, 10)'): {"interrupted": 1},
    (29, "return a * b"): {"unknown": 1},
    (31, "total = n - 1"): {"reached": 1, "stored": 1, "value": 1},
    (35, "return stack.pop() != stack.pop()"): {"reached": 1, "result": 1},
    (37, "return n <= 300"): {"reached": 1, "unwatched": 1},
    (39, "return 10 ** n"): {"reached": 1, "unknown": 1},
    (41, 'return len(b" " * (n - 1))'): {"reached": 1, "unknown": 1},
}


def assert_shows_what_is_expected(found):
    assert {key: found[key] for key in EXPECTED} == {k: v | {"loaded": 1} for k, v in EXPECTED.items()}


def test_each_kind_of_effect_is_seen(sample):
    assert_shows_what_is_expected(effects_in(shop(sample, SHOP, SHOP_TESTS)))


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_other_pythons_show_the_same(sample, python_of, version):
    assert_shows_what_is_expected(effects_in(shop(sample, SHOP, SHOP_TESTS), python_of(version)))


def expression(draw, depth):
    if not depth:
        return draw.choice(["a", "b", str(draw.randrange(4))])
    shape = draw.choice(["{} + {}", "{} * {}", "{} < {}", "{} and {}", "({}, {})[1]", "{} if {} else {}"])
    return f"({shape.format(*(expression(draw, draw.randrange(depth)) for _ in range(3)))})"


def test_where_tests_assert_every_result_effects_agree_with_verdicts(sample):
    draw = random.Random(0)
    code = "".join(f"def f{n}(a, b):\n    return {expression(draw, 4)}\n" for n in range(25))
    exec(code, functions := {})
    calls = [f"f{n}({draw.randrange(4)}, {draw.randrange(4)})" for n in range(25) for _ in range(2)]
    tests = (
        f"def test_{n}(): assert repr(shop.{c}) == '{eval(c, functions)}'\n" for n, c in enumerate(calls)
    )
    project = shop(sample, code, "".join(tests))
    effects = effects_in(project)
    judged = [
        each for each in project.run().report.findings if each.status in (Status.KILLED, Status.SURVIVED)
    ]
    outcomes = [(is_quiet(effects[each.line, each.mutated.strip()]), each.status) for each in judged]
    assert set(outcomes) == {(True, Status.SURVIVED), (False, Status.KILLED)}


def test_watching_calls_nothing_twice_and_leaves_the_code_working(sample):
    code = '''\
        import asyncio, collections, enum
        calls, counts = [], collections.defaultdict(int)
        class Size(enum.Enum):
            SMALL = 1
        class Base:
            def name(self, *parts, **more): return f"{len(parts):>{2 + 1}}"
        class Box(Base):
            __secret = 2
            def name(self):
                """Its name."""
                return super().name(*[1, 2], **{"a": 1}) + str(self.__secret)
        def charge(amount):
            calls.append(amount)
            return amount
        async def slowly(n):
            return await asyncio.sleep(0, n + 1) + 1
        def work(items):
            total = charge(1) + charge(2) or charge(3)
            if 2 in items and (left := counts["a"] + 1):
                yield total + left, max([1, 2], key=charge), next(items)
        def last(n):
            return n + 1
        '''
    tests = """\
        import asyncio
        def test():
            assert list(shop.work(iter([1, 2, 3]))) == [(4, 2, 3)]
            assert (shop.calls, shop.counts, shop.Size.SMALL.value) == ([1, 2, 1, 2], {"a": 0}, 1)
            assert (shop.Box().name(), shop.Box.name.__doc__) == ("  22", "Its name.")
            assert shop.last(asyncio.run(shop.slowly(1))) == 4
        """
    assert effects_in(shop(sample, code, tests))[22, "return n - 1"]["result"] == 1


def test_no_change_is_claimed_only_when_every_covering_test_passed(sample):
    tests = """\
        def test_small(): assert not shop.is_big(1)
        def test_edge(): assert shop.is_big.__code__.co_names == () and not shop.is_big(9)
        """
    found = effects_in(shop(sample, "def is_big(n):\n    return n > 9\n", tests))
    assert found[2, "return n >= 9"] == SO_FAR
    assert found[2, "return n <= 9"]["result"] == 1


def test_a_hot_loop_does_not_hide_the_code_after_it(sample):
    code = """\
        def total(count):
            found = 0
            for n in range(count):
                found = found + n * 2
            return found - 1
        """
    found = effects_in(shop(sample, code, "def test(): assert shop.total(100_000)\n"))
    assert found[5, "return found + 1"]["result"] == 1


def test_tensors_are_neither_changed_nor_drawn_nor_computed_again_if_large(sample):
    code = """\
        import torch
        def shifted(x):
            return x + 1
        def scaled(x):
            return x * 1
        def noisy(x, clip):
            x += torch.rand(1 + 1) * 0
            return clip and torch.relu_(x)
        """
    tests = """\
        import torch
        def test():
            torch.manual_seed(0), torch.rand(2)
            drawn, x = torch.rand(1), -torch.ones(2)
            torch.manual_seed(0), shop.noisy(x, False)
            assert (x.tolist(), torch.rand(1)) == ([-1, -1], drawn)
            shop.shifted(torch.ones(200_000)), shop.scaled(torch.zeros(3))
        """
    found = effects_in(shop(sample, code, tests))
    assert "unknown" in found[3, "return x - 1"]
    assert is_quiet(found[5, "return x * 2"])
    assert "raises" not in found[7, "pass"]


def test_an_operand_that_the_original_skips_drains_and_makes_nothing(sample):
    code = """\
        def read(flag, inbox, base):
            return flag and list(inbox), flag and "a" in inbox, flag and type("Kid", (base,), {})
        def is_big(n):
            return n > 5
        """
    tests = """\
        class Inbox:
            mail = ["a"]
            def __iter__(self): yield self.mail.pop()
        def test():
            shop.read(False, Inbox(), Inbox)
            assert Inbox.mail == ["a"] and not (Inbox.__subclasses__() or shop.is_big(1))
        """
    # No change is claimed only of a test that passed.
    assert effects_in(shop(sample, code, tests))[4, "return n >= 5"] == {"loaded": 1, "reached": 1}


def test_an_operand_that_would_hang_is_not_worked_out(sample):
    code = """\
        import re, time
        class Slow:
            answer = property(lambda _: time.sleep(600))
        def check(n, text, slow):
            return n < 9 and sum(range(n)), n < 9 and re.fullmatch("(a+)+", text), n < 9 and slow.answer
        """
    found = effects_in(shop(sample, code, "def test(): shop.check(10**12, 'a' * 60 + 'b', shop.Slow())\n"))
    swapped = [effects for (_, line), effects in found.items() if " or " in line]
    assert swapped == [{"loaded": 1, "reached": 1, "unknown": 1}] * 3


@pytest.mark.parametrize("fixture", ["subprocess.run(['true'])", "time.sleep(1.1)"])
def test_tests_are_left_out_whose_fixture_starts_a_process_or_is_slow(sample, monkeypatch, fixture):
    monkeypatch.setattr("benchmarks.searching.WATCHING_SHARE", 2 / 600)
    tests = f"""\
        import pytest, subprocess, time
        @pytest.fixture(scope="session")
        def wide(): {fixture}
        def test_first(wide): shop.is_big(1)
        def test_second(wide): shop.is_big(9)
        def test_plain(): shop.is_big(2)
        """
    found = effects_in(shop(sample, "def is_big(n):\n    return n > 9\n", tests))
    assert found[2, "return n <= 9"]["result"] == 1
    assert found[2, "return n >= 9"] == SO_FAR


def test_a_test_gets_the_state_that_an_earlier_one_leaves(sample):
    tests = "sizes = []\ndef test_first(): sizes.append(9)\ndef test_second(): shop.is_big(sizes[0])\n"
    assert (
        "result" in effects_in(shop(sample, "def is_big(n):\n    return n > 9\n", tests))[2, "return n >= 9"]
    )


def test_a_file_whose_source_is_read_is_not_watched(sample):
    tests = "import inspect\ndef test(): inspect.getsource(shop.is_big), shop.is_big(9)\n"
    assert not any(effects_in(shop(sample, "def is_big(n):\n    return n > 9\n", tests)).values())


def test_a_table_that_is_read_often_does_not_end_the_run(sample):
    rows = "".join(f'        "k{n}": ({n}, {n + 1}, "v{n}"),\n' for n in range(190))
    code = f"def table():\n    return {{\n{rows}    }}\ndef last(n):\n    return n + 1\n"
    tests = "def test_table(): [shop.table() for _ in range(100)]\ndef test_last(): shop.last(1)\n"
    assert effects_in(shop(sample, code, tests))[195, "return n - 1"]["result"] == 1


def test_tests_that_leave_their_copy_are_not_watched(sample, monkeypatch, tmp_path):
    project, lock = changed_shop(sample, monkeypatch), tmp_path / "lock"
    project.write("test_z.py", f"def test_lock(): open({str(lock)!r}, 'w').close()\n").commit()
    monkeypatch.setattr("mutweb_engine.lab.Lab.out_of_time", lambda _: True)
    findings = project.run(base="HEAD~2", budget_seconds=600).report.findings
    assert {(each.status, "survival_chance" in each.measures) for each in findings} == {
        (Status.SKIPPED, False)
    }


def test_evidence_moves_the_chance_the_way_that_it_points():
    seen = [{"reached": 1}, {"reached": 1, "stored": 1}, {"branch": 1}, {"branch": 20}, {"raises": 20}]
    for learned in (None, 0, 0.3, 1):
        chances = [chance(learned, effects) for effects in seen]
        assert chances[0] < 1 and chances == sorted(set(chances), reverse=True) and chances[-1] > 0
    assert chance(0.1, {}) < chance(0.5, {})


def changed_shop(sample, monkeypatch, seconds=0.05):
    """A change whose mutants may not fit in any budget."""
    monkeypatch.setattr("mutweb_engine.code.bench._SURPRISE", 10**9)
    tests = f"import time\ndef test(): time.sleep({seconds}); assert shop.fee(1) == 2\n"
    project = shop(sample, "", tests).commit()
    return project.write("shop.py", "def fee(n):\n    return 2 if n < 300 else 4\n").commit()


def test_a_change_runs_first_what_no_test_could_notice(sample, monkeypatch):
    project, order = changed_shop(sample, monkeypatch), []
    most_promising = schedule.most_promising

    def noted(*arguments):
        batches = most_promising(*arguments)
        order.extend(mutant.id for batch in batches for mutant in batch)
        return batches

    monkeypatch.setattr(schedule, "most_promising", noted)
    statuses = {
        each.id: each.status for each in project.run(base="HEAD~1", budget_seconds=600).report.findings
    }
    survived = [statuses[each] is Status.SURVIVED for each in order]
    assert survived == sorted(survived, reverse=True) and len(set(survived)) == 2
    project.assert_agrees_with_plain_pytest()


def test_what_is_left_out_after_watching_is_labelled_by_it(sample, monkeypatch):
    project = changed_shop(sample, monkeypatch)
    monkeypatch.setattr("mutweb_engine.lab.Lab.out_of_time", lambda _: True)
    project.run(
        base="HEAD~1", budget_seconds=600, steering=Steering(predict=lambda asked: [0.2] * len(asked))
    )
    boundary, negated = (project.find(f"return 2 if n {sign} 300 else 4") for sign in ("<=", ">="))
    assert boundary.status is negated.status is Status.SKIPPED
    assert boundary.measures["survival_chance"] > 0.5 > 0.2 > negated.measures["survival_chance"]


def test_watching_stops_at_its_share_of_the_budget(sample, monkeypatch):
    project, slow = changed_shop(sample, monkeypatch), "def test(n): time.sleep(0.5); shop.fee(1)"
    cases = f"import pytest, shop, time\n@pytest.mark.parametrize('n', range(6))\n{slow}\n"
    project.write("test_z.py", cases).commit()
    effects_of, seen = forecast.effects_of, {}

    def briefly(mutants, job, profile, seconds):
        seen.update(allowed=seconds, effects=effects_of(mutants, job, profile, 2.4))
        return seen["effects"]

    monkeypatch.setattr(forecast, "effects_of", briefly)
    monkeypatch.setattr("mutweb_engine.lab.Lab.out_of_time", lambda _: True)
    project.run(base="HEAD~2", budget_seconds=600)
    assert 0 < seen["allowed"] <= 60
    assert max(effects["reached"] for effects in seen["effects"].values()) < 7
