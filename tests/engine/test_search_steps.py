"""The parts of the search for inputs, with no process started."""

import ast
import re
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import pytest

from mutweb_contract.probe_messages import SCRIPT_MODULE, Fact, Observation, Script
from mutweb_engine.suggestions import measures, starts
from mutweb_engine.suggestions.differences import are_close, difference
from mutweb_engine.suggestions.exposures import Exposure
from mutweb_engine.suggestions.fixed_parts import fixed_parts
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.influence import Influence
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.parents import Parent, Pools, Way
from mutweb_engine.suggestions.patterns import sample
from mutweb_engine.suggestions.scripts import parsed
from mutweb_engine.suggestions.shrinking import simpler
from mutweb_engine.suggestions.spellings import Spellings
from mutweb_engine.suggestions.usual import Usual
from mutweb_engine.suggestions.values import Values
from mutweb_engine.suggestions.writing import Draft, Style

ONE, TWO = Fact(0, "{}", "equals", "1"), Fact(0, "{}", "equals", "2")
REFUSES, CRASHES = Fact(0, "{}", "raises", "builtins:ValueError"), Fact(0, "{}", "fails", "builtins:KeyError")
IS_A_FUNCTION = Fact(0, "callable({})", "equals", "True")


def script(body):
    return parsed(Script(("from shop import fee",), body))


def exposure(body, original, mutant, **more):
    found = difference(Observation(original), Observation(mutant))
    return Exposure(script(body), Observation(original), found, is_private=False, **more)


def written(found):
    return Draft(found, "fee").test(Style("test_gaps.py", double_quotes=True))


@pytest.mark.parametrize(
    ("original", "mutant", "kind"),
    [
        ([ONE], [TWO], "differs_in_result"),
        ([ONE], [CRASHES], "only_mutant_raises"),
        ([REFUSES], [ONE], "only_original_raises"),
        ([REFUSES], [CRASHES], "differs_in_error"),
        ([Fact(1, "items", "equals", "[1]")], [Fact(1, "items", "equals", "[]")], "differs_in_state"),
        ([ONE, Fact(0, "{}", "prints", "'a'")], [ONE], "differs_in_output"),
        ([Fact(0, "repr({})", "equals", "'a'")], [Fact(0, "repr({})", "equals", "'b'")], "differs_in_detail"),
        (
            [REFUSES, Fact(0, "{}", "says", "'a'")],
            [REFUSES, Fact(0, "{}", "says", "'b'")],
            "differs_in_wording",
        ),
    ],
)
def test_the_measures_name_one_kind_of_difference(original, mutant, kind):
    found = measures.of_exposure(exposure("fee(1)", original, mutant))
    assert [name for name in found if name.startswith(("differs_", "only_"))] == [kind]


def test_the_measures_tell_how_far_an_input_is_from_a_tests_own():
    contrived = {"contrivances": frozenset({"odd", "helper"}), "way": Way.BY_A_PUBLIC_NAME, "edits": 3}
    assert measures.of_exposure(exposure("fee(-1, '')", [ONE], [TWO], **contrived)) == {
        "exposed": 0,
        "exposed_publicly": 0,
        "exposed_as_tests_do": 0,
        "input_edits": 3,
        "input_statements": 1,
        "input_edge_values": 2,
        "input_is_odd": 1,
        "echoes_the_mutant": 0,
        "differs_in_result": 1,
    }


@pytest.mark.parametrize(("instead", "echoes"), [("'a XXday'", 1), ("'a week'", 0)])
def test_a_changed_string_that_only_comes_back_out_is_an_echo(instead, echoes):
    found = exposure("fee(1)", [ONE._replace(value="'a day'")], [ONE._replace(value=instead)])
    assert measures.of_exposure(found)["echoes_the_mutant"] == echoes


def test_getting_a_function_is_worth_asserting_only_where_the_mutant_raises():
    raising, returning = (exposure("fee(1)", [IS_A_FUNCTION], [each]) for each in (CRASHES, ONE))
    assert (raising.is_natural, returning.is_natural) == (True, False)
    assert "assert callable(fee(1)) is True" in written(raising)


def test_an_exception_that_the_input_defines_is_expected_by_its_own_name():
    body = "class Refusal(Exception):\n    pass\nfee(Refusal)"
    test = written(
        exposure(body, [Fact(1, "{}", "raises", f"{SCRIPT_MODULE}:Refusal")], [CRASHES._replace(step=1)])
    )
    assert "with pytest.raises(Refusal):" in test
    assert SCRIPT_MODULE not in test


def test_a_submodule_that_a_test_uses_is_imported():
    found = exposure("shop.fees.fee(1)", [ONE], [TWO])
    found.parsed.script = Script(("import shop",), "shop.fees.fee(1)")
    test = Draft(found, "fee", ["shop", "shop.fees", "shop.zones"]).test(Style("test_gaps.py", True))
    assert test.startswith("import shop.fees\n\n")


def test_a_test_is_cut_to_what_a_reaching_statement_needs():
    test = script("rate = 2\nother = 3\nfee(other)\nfee(rate)")
    assert {each.body for each in starts.pieces(test, Observation(reached=[3]), False)} == {
        "rate = 2\nfee(rate)"
    }


def test_a_changed_default_is_tried_on_the_input_of_a_test_that_gives_it():
    test = script("fee(1, rush=True, zone=2)\nfee(3)")
    assert [each.body for each in starts.without_keywords(test, {"rush"})] == ["fee(1, zone=2)\nfee(3)"]


def test_an_exception_is_named_through_a_module_that_the_test_imports():
    refused = [Fact(0, "{}", "raises", "shop:Refused")]
    found = replace(
        exposure("fee(1)", refused, [ONE]), parsed=parsed(Script(("import shop",), "shop.fee(1)"))
    )
    assert written(found).startswith("import pytest\n\nimport shop\n\n\n")
    assert "pytest.raises(shop.Refused)" in written(found)


def test_a_variable_may_have_the_name_of_an_import():
    found = exposure("fee = fee(1)\nfee.total", [ONE._replace(step=1)], [TWO._replace(step=1)])
    assert written(found).startswith("def test_fee_of_1():\n    from shop import fee\n    fee = fee(1)\n")


def test_shrinking_survives_a_variable_in_an_f_string():
    assert "rule = 'a'" in [each.body for each in simpler(script("rule = 'a'\nfee(f'{rule}')"))]


def test_an_entry_of_a_table_takes_the_place_of_another_in_a_text():
    target = SimpleNamespace(focus=["next day"], constants=["next day", "same-day"])
    values = Values(chance := Random(0), target, Literals(chance, [], [], []))
    parent = Parent(script("fee('Speed: Same-Day; 2')"))
    assert "fee('Speed: next day; 2')" in {values.aimed(parent).body for _ in range(200)}


def test_what_code_expects_at_fixed_places_is_put_there():
    code = ast.parse("data[0] == 80 and data[2:4] == b'OK' and data.endswith(b'!')")
    target = SimpleNamespace(fixed_parts=list(fixed_parts(ast.walk(code))))
    values, parent = Values(Random(0), target, None), Parent(script("fee(b'abcdef')"))
    assert "fee(b'PbOKe!')" in {values.planted(parent).body for _ in range(50)}


def test_text_is_resized_to_a_boundary_and_keeps_its_ends():
    values, parent = Values(Random(0), SimpleNamespace(constants=[6]), None), Parent(script("fee('<a>')"))
    assert {values.resized(parent).body for _ in range(50)} == {f"fee('<{'a' * n}>')" for n in (3, 4, 5)}


def test_text_is_resized_by_what_the_line_adds_to_its_length():
    values = Values(Random(0), SimpleNamespace(constants=[12]), None)
    parent = Parent(script("fee('<a>')"), met=["10"])
    assert "fee('<aaa>')" in {values.resized(parent).body for _ in range(50)}


def test_a_separator_is_put_between_two_words():
    target = SimpleNamespace(focus=[","], constants=[","])
    values = Values(chance := Random(0), target, Literals(chance, [], [], []))
    assert "fee('bold,bold')" in {values.aimed(Parent(script("fee('bold')"))).body for _ in range(50)}


def test_a_value_that_has_had_no_effect_is_seldom_changed():
    influence, parent = (
        Influence(Random(0)),
        Parent(script("case = {'name': 'a', 'size': 2}\nfee(3, zone=4)")),
    )
    assert sorted({parent.parsed.roles[node] for node, _ in parent.parsed.literals}) == [
        *("case", "case key", "case[name]", "case[size]", "fee(0)", "fee(zone)")
    ]
    picked = []
    for _ in range(300):
        picked.append(influence.pick(parent, parent.parsed.literals)[1])
        influence.learn(influence.take_latest(), had_an_effect=picked[-1] == 2)
    assert picked[-100:].count(2) > 70


def test_an_item_is_compared_with_its_twin_in_a_container_that_is_written_whole():
    items = [Fact(0, "{}['a']", "equals", "1"), Fact(0, "{}['angle']", "equals", "2")]
    found = difference(Observation(items), Observation([Fact(0, "{}", "equals", "{'a': 1, 'angle': 3}")]))
    assert (found.original, found.mutant.value) == (items[1], "3")


def test_shrinking_cuts_text_between_words():
    bodies = [each.body for each in simpler(script("fee('classpath WITH exception')"))]
    assert "fee('classpath WITH ')" in bodies
    assert {re.sub("classpath|WITH|exception| ", "", body) for body in bodies} == {"fee()", "fee('')"}


def test_a_character_gets_the_code_of_the_mutants_place_in_a_table():
    values, parent = Values(Random(0), SimpleNamespace(places=[0x4A]), None), Parent(script("fee('aĀ')"))
    assert {values.indexing(parent).body for _ in range(50)} == {"fee('JĀ')", "fee('aŊ')"}


def test_a_generator_that_the_search_read_is_read_in_the_test():
    read, refused = Fact(0, "list({})", "equals", "[]"), Fact(1, "list({})", "raises", "builtins:ValueError")
    found = exposure(
        "fee(1)\nfee(2)\nfee(3)", [read, refused, ONE._replace(step=2)], [read, refused, TWO._replace(step=2)]
    )
    assert "    list(fee(1))\n    with pytest.raises(ValueError):\n        list(fee(2))\n" in written(found)


def test_a_keyword_with_an_underscore_is_private():
    assert script("fee(1, _depth=2, rate=3)").private_names == {"_depth"}


def test_each_value_can_be_emptied_and_keeps_its_type():
    values, parent = Values(Random(0), None, None), Parent(script("fee(b'a', 2.5, '')"))
    assert {values.emptied(parent).body for _ in range(50)} == {"fee(b'', 2.5, '')", "fee(b'a', 0.0, '')"}


def picks(**cost):
    pools = Pools(Random(0))
    for route, seen in enumerate([Observation(route=0, seconds=0.001), Observation(route=1, **cost)]):
        pools.keep(Parent(script(f"fee({route})")), seen, Observation(), False)
    return [pools.pick().parsed.script.body for _ in range(200)]


@pytest.mark.parametrize("cost", [{"seconds": 0.5}, {"events": 100_000}])
def test_a_slow_input_is_varied_less_often_than_a_quick_one(cost):
    assert picks(**cost).count("fee(1)") < 40


def test_noise_in_an_inputs_time_changes_no_choice():
    assert picks(seconds=0.001) == picks(seconds=0.02)


@pytest.mark.parametrize("pattern", [r"^\d{3}-(ab|cd)+$", r"[a-f]{2,4}\.\w*", r"(?:\s|x)?[^a]"])
def test_text_is_made_from_a_regular_expression(pattern):
    assert any(re.fullmatch(pattern, sample(pattern, Random(seed))) for seed in range(10))


def test_a_pattern_that_nests_its_repeats_gives_a_short_text():
    assert len(sample(r"((([a-z]{200}){200}){200}){200}", Random(0))) == 300


@pytest.mark.parametrize(
    ("imported", "call", "written"),
    [
        ("import shop", "shop.fee(1)", Script(("import shop",), "shop.fee(50)")),
        ("import shop as store", "store.fee(1)", Script(("import shop as store",), "store.fee(50)")),
        ("from shop import fee", "fee(1)", None),
        ("import bank", "bank.fee(1)", None),
    ],
)
def test_a_function_is_named_as_the_tests_name_it(imported, call, written):
    assert Spellings([parsed(Script((imported,), call))], None).of(script("fee(50)")) == written


@pytest.mark.parametrize(
    ("tested", "found", "written"),
    [
        ("fee(1, 2)", "fee(zone=2, amount=500)", "fee(500, zone=2)"),
        ("fee(1, 2)", "fee(500, express=True, zone=2)", "fee(500, 2, express=True)"),
        ("fee(1, 2)", "fee(500, 2, express=True)", None),
        ("fee(1, zone=2)", "fee(500, zone=2)", None),
    ],
)
def test_a_required_argument_has_a_keyword_only_where_a_test_gives_it_one(tested, found, written, tmp_path):
    (tmp_path / "shop.py").write_text("def fee(amount, zone, express=False): pass")
    respelt = Spellings([script(tested)], Hints(tmp_path, ["shop.py"], [])).by_place(script(found))
    assert (respelt and respelt.body) == written


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("at 1.0000090436669828 km", "at 1.0000090436278444 km", True),
        ("at 1.0000090436669828 km", "at 1.0010090436278444 km", False),
        ("at 1.0000090436669828 km", "at 1.0000090436669828 m", False),
        ("at 1.0000090436669828 km", "at 1.00001 km", False),
        ("1.0000090436669828px", "1.0000090436278444px", True),
        ("expires=1700003600.125", "expires=1700003601.125", False),
        ("0.333333333333333333", "0.3333333333333333333", False),
        ("costs 12345.67", "costs 12345.68", False),
        ("1.0.20240101120000", "1.0.20240101120001", False),
    ],
)
def test_a_float_that_text_holds_in_full_may_differ_by_rounding(one, other, is_same):
    assert are_close(one, other) == is_same


def test_shrinking_goes_back_to_the_tests_values_and_leaves_those():
    usual = Usual([script("fee(1234, 'ada')")])
    offered = [each.body for each in simpler(script("fee(1234, '%adaz')"), usual)]
    assert offered == ["fee(1234)", "fee(1234, 'ada')"]


@pytest.mark.parametrize("form", ["{{'apple': 3, {}: 3}}", "{{'apple', {}}}"])
def test_shrinking_writes_no_key_twice(form):
    usual = Usual([script("fee(" + form.format("'pear'") + ")")])
    offered = [each.body for each in usual.restored(script("fee(" + form.format("'x'") + ")"))]
    assert offered == ["fee(" + form.format("'pear'") + ")"]


def test_a_long_list_is_cut_before_its_items_are_restored():
    offered = simpler(script(f"fee({list(range(100, 140))})"), Usual([script("fee([1, 2, 3])")]))
    assert f"fee({list(range(120, 140))})" in [next(offered).body for _ in range(3)]


def test_shrinking_opens_a_block_that_suppresses_nothing():
    block = "with contextlib.suppress({}):\n    fee(1)\n    fee(2)"
    assert "fee(1)\nfee(2)" in [each.body for each in simpler(script(block.format("")))]
    assert "fee(1)\nfee(2)" not in [each.body for each in simpler(script(block.format("KeyError")))]


def test_shrinking_drops_a_branch_before_its_arguments():
    assert next(simpler(script("fee(on('gpu') if False else on('cpu'))"))).body == "fee((on('cpu')))"


def test_shrinking_rounds_all_cells_at_once():
    assert "fee([0.1, 2.0])" in [each.body for each in simpler(script("fee([0.123456, 1.987654])"))]


def test_shrinking_drops_the_space_around_short_text():
    assert "fee('-12')" in [each.body for each in simpler(script(r"fee('\r\n-12')"))]


@pytest.mark.parametrize("function", ["vars", "dir"])
def test_shrinking_does_not_turn_to_the_tests_own_names(function):
    smaller = [each.body for each in simpler(script(f"fee({function}(Cart(1)))"))]
    assert f"fee({function}(Cart()))" in smaller
    assert f"fee({function}())" not in smaller


@pytest.mark.parametrize(("text", "call"), [("a", '("a")'), ("é", '("é", encoding="utf-8")')])
def test_a_file_is_written_the_same_in_every_locale(text, call):
    steps = [each._replace(step=2) for each in (ONE, TWO)]
    found = exposure(f"file = tmp_path / 'a'\nfile.write_text({text!r})\nfee(file)", steps[:1], steps[1:])
    assert f"file.write_text{call}\n" in written(found)


def test_a_slice_keeps_what_acts_on_its_objects_and_a_statement_goes_with_those_that_need_it():
    lines = ["ann = User()", "ann.save()", "bob = User()", "bob.follow(ann)", "ann.name", "greet(ann)"]
    script = parsed(Script((), "\n".join(lines)))
    assert script.acting_on(5).body == "ann = User()\nann.save()\ngreet(ann)"
    assert script.without(script.needing(2)).body == "ann = User()\nann.save()\nann.name\ngreet(ann)"
