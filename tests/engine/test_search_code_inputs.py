"""Inputs that are code: functions, classes, types and blocks."""

from random import Random
from types import SimpleNamespace

import pytest

from mutweb_contract.probe_messages import Observation, Script
from mutweb_engine.settings import Settings
from mutweb_engine.suggestions.definitions import Definitions
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.parents import Parent, Pools
from mutweb_engine.suggestions.patience import Patience
from mutweb_engine.suggestions.scripts import parsed
from mutweb_engine.suggestions.shrinking import simpler
from mutweb_engine.suggestions.splicing import Splicing

FORM = "class Form(Base):\n\n    @size.setter\n    def size(self, value):\n        pass"


def script(body, *imports):
    return parsed(Script(imports, body))


def outcomes(step, body):
    found = set()
    for _ in range(600):
        try:
            found.add(step(Parent(script(body))))
        except (LookupError, ValueError, SyntaxError):
            continue
    return found


@pytest.fixture(scope="module")
def forms():
    chance, tests = Random(0), [script("class Other:\n    day = Date()", "from shop import Date")]
    target = SimpleNamespace(entries=[("shop.py", "Field", "deleter")], near_words=set())
    definitions = Definitions(chance, target, Literals(chance, [], [], []), Splicing(chance, tests), tests)
    return outcomes(definitions.other, FORM)


@pytest.mark.parametrize(
    "part",
    [
        "@size.deleter",
        "@classmethod",
        "async def size",
        "value: int",
        "**kwargs",
        "raise KeyError",
        "(FormBase)",
    ],
)
def test_a_definition_is_changed(part, forms):
    assert any(part in each.body for each in forms)


def test_a_member_of_another_tests_class_brings_its_import(forms):
    assert {each.imports for each in forms if "Date()" in each.body} == {("from shop import Date",)}


def test_an_argument_is_taken_from_another_test_unless_it_needs_a_variable_of_that():
    splicing = Splicing(Random(0), [script("n = 2\nfee(Box(n))\nfee(Box(3))\nship(Box(4))")])
    assert {each.body for each in outcomes(splicing.other_expression, "fee(None)")} == {"fee(Box(3))"}


def test_a_statement_is_taken_from_another_test_where_its_variables_exist():
    splicing = Splicing(Random(0), [script("cart = Cart()\nbox = Box()\ncart.add(1)\ncart.add(box)")])
    assert {each.body.split("\n")[-1] for each in outcomes(splicing.one_more_statement, "cart = Bag()")} == {
        "cart.add(1)",
        "cart = Cart()",
    }


def test_a_type_gives_way_to_another():
    bodies = {
        each.body for each in outcomes(Splicing(Random(0), []).other_expression, "check(list[int], int(1))")
    }
    assert {"check(list[str], int(1))", "check(dict, int(1))"} <= bodies
    assert all(body.endswith(" int(1))") for body in bodies)


def test_shrinking_takes_annotations_decorators_and_docstrings_away():
    bodies = {
        each.body for each in simpler(script("@cached\ndef f(n: int) -> int:\n    'Doc.'\n    return n"))
    }
    assert all(any(part not in body for body in bodies) for part in ("@cached", "n: int", "-> int", "Doc."))


def test_an_overload_keeps_the_definition_before_it():
    test = script("@overload\ndef f(n: int):\n    pass\n@overload\ndef f(n: str):\n    pass\nf(1)")
    assert test.only(2).body.count("def f") == 2


@pytest.mark.parametrize("trait", ["shapes", "later_calls"])
def test_an_input_that_shows_something_new_gets_more_turns(trait):
    pools = Pools(Random(0))
    for number in range(100, 300):
        seen = Observation(**{trait: [number == 299]})
        pools.keep(Parent(script(f"fee({number})"), is_start=True), seen, seen, True)
    assert sum(pools.pick().parsed.script.body == "fee(299)" for _ in range(400)) > 20


def test_inputs_get_less_time_as_more_of_them_do_not_end():
    patience, quick, endless = (
        Patience(),
        Observation(reached=[0], seconds=0.001),
        Observation(trouble="slow"),
    )
    limits = []
    for pair in [(endless, endless), (quick, quick), (quick, quick), *[(quick, endless)] * 9]:
        patience.learn([pair], is_anywhere=False)
        limits.append(patience.seconds)
    assert (limits[:3], limits[-1]) == ([1, 0.05, 0.05], 0.015)


CODE = """import inspect

class Registry:
    def __init__(self): self._commands = {}  # pragma: no mutate
    def command(self, function):  # pragma: no mutate
        self._commands[function.__name__] = function
        return function
    def takes(self, name):
        return -len(inspect.get_annotations(self._commands[name]))

def traced(function):
    def wrapper(): return function()  # pragma: no mutate
    wrapper.__module__ = function.__module__  # pragma: no mutate
    wrapper.__name__ = function.__name__
    return wrapper  # pragma: no mutate

class Session:
    async def __aenter__(self):
        self._opened = 2  # pragma: no mutate
        return self  # pragma: no mutate
    async def __aexit__(self, *error): del self._opened  # pragma: no mutate
    def size(self):
        return -self._opened

def page(bag):
    filler = "<p>filler</p>" * 400  # pragma: no mutate
    width = -bag.size
    return f"{filler}<rect width={width + 20}>"  # pragma: no mutate
"""
TESTS = """import types, unittest
import acts

registry = acts.Registry()

@registry.command
def ship(parcels: int): pass

def test_registered():
    assert registry.takes("ship")

def test_wrapped():
    @acts.traced
    def total(): return 1
    assert total()

class TestSession(unittest.IsolatedAsyncioTestCase):
    async def test(self):
        async with acts.Session() as session:
            assert session.size()

def test_page():
    assert acts.page(types.SimpleNamespace(size=2))
"""


def test_each_kind_of_input_gives_a_test_that_holds(sample):
    shop = sample().write("acts.py", CODE).write("test_acts.py", TESTS)
    shop.run(suggest=True, settings=Settings(suggest_seconds=20))
    wanted = {
        ("return len(inspect.get_annotations(self._commands[name]))",): ["@registry.command", "parcels: int"],
        ("pass", "wrapper.__name__"): ["assert total.__name__ == "],
        ("return self._opened",): ["async with acts.Session() as session:", "asyncio.run(scenario())"],
        ("width = bag.size",): ['width=18>" in acts.page('],
    }
    for change, parts in wanted.items():
        finding = shop.find(*change)
        assert finding.suggested_test, finding.unsuggested
        assert [part for part in parts if part not in finding.suggested_test] == [], finding.suggested_test
