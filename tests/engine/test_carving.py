"""How the runner writes a test down and looks at values, in this process."""

import ast
import importlib
import json
import os
import sys
import typing
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from mutweb_contract.probe_messages import SCRIPT_MODULE


@pytest.fixture
def runner(monkeypatch):
    """Its modules, with this folder as the project. They read that on import, so none may stay loaded."""
    monkeypatch.setenv("MUTWEB_COPY", os.path.realpath(Path(__file__).parent))
    monkeypatch.setenv("MUTWEB_ORIGINAL", os.devnull)
    before = set(sys.modules)
    names = ("carving", "naming", "rewriting", "spelling", "views")
    yield SimpleNamespace(**{name: importlib.import_module(f"mutweb_runner.inputs.{name}") for name in names})
    for name in sorted(sys.modules.keys() - before, reverse=True):
        package, _, last = name.rpartition(".")
        if package.startswith("mutweb_runner"):
            del sys.modules[name]
            delattr(sys.modules[package], last)


def item_of(function, **parts):
    """What is read of a pytest item."""
    usual = {"instance": None, "cls": None, "funcargs": {}, "get_closest_marker": lambda name: None}
    return SimpleNamespace(function=function, **usual | parts)


def store(request, tmp_path):
    if request.param == "file":
        (made := tmp_path / "store").touch()
    else:
        made = bytearray(request.param, "ascii")
    with memoryview(made) as view:
        yield view


def reads(store):
    assert store.tobytes() == b"memory"


def test_a_fixture_is_written_out_with_its_parameter_and_without_its_block(runner):
    item = item_of(
        reads,
        funcargs={"store": memoryview(b"memory")},
        callspec=SimpleNamespace(params={"store": "memory"}),
        _fixtureinfo=SimpleNamespace(name2fixturedefs={"store": [SimpleNamespace(func=store)]}),
    )
    assert runner.carving.carve(item, runner.naming.Names([])).body.split("\n") == [
        "made = bytearray('memory', 'ascii')",
        "view = memoryview(made)",
        "store = view",
        "store.tobytes()",
    ]


class Suite:
    def check(self, text, times=2):
        self.result: str = text * times
        assert self.result.upper() == "AA"

    def case(self):
        self.check("a")


def test_a_helper_of_the_tests_class_is_written_out(runner):
    item = item_of((suite := Suite()).case, instance=suite, cls=Suite)
    body = runner.carving.carve(item, runner.naming.Names([])).body
    assert body.split("\n") == ["text = 'a'", "times = 2", "result = text * times", "result.upper()"]


class Bag:
    def __init__(self):
        self._items, self.by_id = {"b", "a"}, {0x7F0000000000: self}

    def __iter__(self):
        return iter(self._items)


def test_no_view_holds_an_address_or_a_sets_order(runner):
    seen = {about: value for about, _, value in runner.views.views(Bag(), "bag")}
    assert seen["sorted(map(str, bag))"] == "['a', 'b']"
    assert [about for about in seen if "[" in about] == []


class Span:
    def __iter__(self):
        yield Span()


def test_an_object_that_is_its_own_item_is_opened_once(runner):
    abouts = [about for about, _, _ in runner.views.views(Span(), "span")]
    assert abouts == ["type(span).__name__", "len(list(span))", "type(list(span)[0]).__name__"]


class Refusal(Exception):
    pass


@pytest.mark.parametrize(("error", "kind"), [(Refusal(), "raises"), (TypeError(), "fails")])
def test_the_projects_own_exception_is_no_accident_wherever_it_is_raised(error, kind, runner):
    assert next(runner.views.raised("{}", error))[1] == kind


def carved(runner, function, **options):
    item = item_of(function)
    return runner.carving.carve(item, runner.naming.Names([]), **options).body.split("\n")


def loops():
    for word in ["a", "b"]:
        assert word.upper() != word.lower()
        with pytest.raises(ValueError, match="literal"):
            int(word)


def test_a_loop_is_written_out_turn_by_turn_or_kept_whole(runner):
    turn = ["word.upper() != word.lower()", "int(word)"]
    assert carved(runner, loops) == ["word = 'a'", *turn, "word = 'b'", *turn]
    assert carved(runner, loops, in_full=True)[:2] == [
        "for word in ['a', 'b']:",
        f"    asserted_1 = {turn[0]}",
    ]


def annotates():
    def fee(amount: int, zone: "Zone" = None) -> "Money":  # noqa: F821
        """Read by the project."""

    assert callable(fee)


def test_a_helper_keeps_its_annotations_and_its_docstring(runner):
    assert carved(runner, annotates)[:2] == [
        "def fee(amount: int, zone: 'Zone'=None) -> 'Money':",
        '    """Read by the project."""',
    ]


@pytest.mark.parametrize(
    "hint",
    ["list[int]", "int | None", "typing.Optional[str]", "typing.Literal[1, 'a']", "typing.Dict[str, int]"],
)
def test_a_type_hint_is_written_so_that_it_reads_back(hint, runner):
    speller, value = runner.spelling.Speller(runner.naming.Names([])), eval(hint, {"typing": typing})
    source, scope = speller.source(value), {}
    exec("\n".join(speller.imports.values()), scope)
    assert eval(source, scope) == value


def test_no_view_holds_the_name_that_scripts_run_under(runner):
    assert list(runner.views.views(f"usage: {SCRIPT_MODULE} [-h]", "{}")) == []


class Fake:
    def post(self, json):
        return json

    def get(self):
        return json.dumps(1)


def has_ordinary_names():
    raises = [Fake()]
    for each in [*raises]:
        assert each.get()


def test_a_name_is_not_taken_for_another_thing_of_that_name(runner):
    item = item_of(has_ordinary_names)
    script, scope = runner.carving.carve(item, runner.naming.Names(["test_carving.py"])), {}
    *making, last = ast.parse(script.body).body
    exec("\n".join([*script.imports, *map(ast.unparse, making)]), scope)
    assert eval(ast.unparse(last), scope) == "1"


def test_an_annotation_that_could_not_be_evaluated_is_quoted(runner):
    node = ast.parse("def add(self, other: Node, n: int) -> list[Node]: pass").body[0]
    runner.rewriting.quote_annotations(node, {"Node"})
    assert ast.unparse(node).startswith("def add(self, other: 'Node', n: int) -> 'list[Node]':")


def test_a_value_that_holds_itself_can_be_looked_at(runner):
    root = {}
    root["kids"] = [{"parent": root}, {"parent": root}]
    assert ("len({})", "equals", "1") in list(runner.views.views(root, "{}"))


def test_an_attribute_that_cannot_be_written_is_not_looked_at(runner):
    value = SimpleNamespace(**{"from": 1, "content type": 2, "to": 3})
    assert [about for about, _, _ in runner.views.views(value, "v") if about.startswith("v.")] == ["v.to"]


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (lambda: sys.exit(3), {"{}.exit_code": "3", "{}.output": "''"}),
        (lambda: 1 / 0, {"type({}.exception).__name__": "'ZeroDivisionError'"}),
    ],
)
def test_a_command_that_crashes_is_not_seen_by_its_exit_code(body, seen, runner):
    result = CliRunner().invoke(click.Command("hail", callback=body))
    assert {about: value for about, _, value in runner.views.views(result, "{}")} == seen
