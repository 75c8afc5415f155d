"""What speaks for and against an exposed survivor, and whether it then gets a comment."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb_contract.probe_messages import Script
from mutweb_engine.settings import Settings
from mutweb_engine.share import Share
from mutweb_engine.suggestions.hints import Hints
from mutweb_engine.suggestions.manual import Manual
from mutweb_engine.suggestions.scripts import parsed
from mutweb_engine.survivors import searched
from tests.engine.harness import Sample

AGAINST = {
    "undocumented": {"exposed_by_undocumented_name": 1},
    "made-up": {"exposed_as_tests_do": 0},
    "rare": {"inputs_reaching": 100, "inputs_differing": 4},
    "private": {"in_private_code": 1},
}
FOR = {
    "documented": {"documented": 1},
    "raises": {"only_mutant_raises": 1},
    "appealing": {"appealing": 1},
}


def measures_with(*signs):
    return {"exposed": 1} | {name: value for sign in signs for name, value in (FOR | AGAINST)[sign].items()}


@settings(derandomize=True)
@given(st.sets(st.sampled_from(list(FOR))), *[st.sets(st.sampled_from(list(AGAINST)))] * 2)
def test_an_exposure_is_doubted_when_more_speaks_against_it_than_for_it(favouring, against, turned_off):
    doubt = searched.doubt_after(measures_with(*favouring, *against), {*turned_off, "borderline"})
    counted = [name for name in AGAINST if name in against - turned_off]
    assert (doubt and doubt.name) == (counted[0] if len(counted) > len(favouring) else None)


@pytest.mark.parametrize(
    ("signs", "is_a_value", "turned_off", "is_borderline"),
    [
        *(([], 0, [], True), (["raises"], 0, [], False), (["raises", "rare"], 0, [], True)),
        *((["raises"], 1, [], True), (["raises", "documented"], 1, [], False)),
        *((["raises", "rare"], 0, ["rare"], False), (["raises"], 1, ["tunable"], False)),
        *(([], 1, [name], False) for name in ("borderline", "unproven", "resisted")),
    ],
)
def test_an_exposure_needs_a_lead_of_one_sign_or_two_for_a_value(
    signs, is_a_value, turned_off, is_borderline
):
    doubt = searched.doubt_after(measures_with(*signs) | {"changes_a_value": is_a_value}, turned_off)
    assert doubt is (searched.BORDERLINE if is_borderline else None)


@settings(derandomize=True)
@given(st.sets(st.sampled_from([*FOR, *AGAINST])), st.booleans(), st.booleans())
def test_no_search_is_spared_that_could_have_left_no_doubt(signs, is_a_value, tunes):
    edit = {"changes_a_value": is_a_value or tunes, "tunes_a_value": tunes}
    before = measures_with(*signs & {"documented", "appealing", "private"}) | edit
    del before["exposed"]
    at_best = searched.doubt_at_best(before, [])
    assert at_best in (None, searched.BORDERLINE, searched.TUNABLE)
    assert not at_best or searched.doubt_after(measures_with(*signs) | edit, [])


def test_with_resisted_off_no_exposure_is_doubted():
    assert searched.doubt_after(measures_with(*AGAINST), ["resisted"]) is None


@pytest.mark.parametrize(
    ("measures", "most"),
    [({}, 200), ({"documented": 1}, None), ({"documented": 1, "in_private_code": 1}, 200)],
)
def test_a_search_goes_on_only_while_a_rare_find_would_be_shown(measures, most):
    assert searched.inputs_for_a_comment([], measures) == most


SOURCE = "class Cart:\n    def total(self): ...\n    def tax(self): ...\n"
SOURCE += "".join(f"def {name}(): ...\n" for name in ("fee", "ship", "pack", "wrap", "weigh"))


def manual_of(folder, docs, *subfolder):
    (folder / "shop.py").write_text(SOURCE)
    for path, text in docs.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(text)
    return Manual(folder, list(docs), Hints(folder, ["shop.py"], []), *subfolder)


@pytest.mark.parametrize(
    ("scope", "is_described"),
    [
        *(("fee", True), ("fee.rounded", True), ("fees", False), ("", False)),
        *(("Cart.total", True), ("Cart.__init__", True), ("Cart.tax", False), ("ship", False)),
    ],
)
def test_the_docs_describe_what_they_name_outside_a_changelog(scope, is_described, tmp_path):
    docs = {
        "README.md": b"\xef\xbb\xbffee\r\n\xe9",
        "docs/cart.rst": b":meth:`Cart.total`",
        "CHANGELOG.md": b"ship, tax",
        "docs/whatsnew.rst": b"ship",
    }
    assert manual_of(tmp_path, docs).describes(scope) == is_described


@pytest.mark.parametrize(("readme", "is_left_out"), [(b"Cart and fee", True), (b"fee", False), (b"", False)])
def test_only_thorough_docs_say_something_by_leaving_a_name_out(readme, is_left_out, tmp_path):
    manual = manual_of(tmp_path, {"README.md": readme})
    assert manual.leaves_out_a_name_of(parsed(Script(("from shop import ship",), "ship()"))) == is_left_out


@pytest.mark.parametrize(
    ("body", "is_left_out"),
    [
        *(("shop.ship()", True), ("shop.fee(shop.ship)", True), ("ship = shop.fee()", False)),
        *(
            ("cart = shop.Cart()\ncart.ship()", False),
            ("shop.Cart().ship()", False),
            ("shop.Cart.ship", False),
        ),
    ],
)
def test_a_variable_or_method_is_not_the_function_of_that_name(body, is_left_out, tmp_path):
    manual = manual_of(tmp_path, {"README.md": b"Cart and fee"})
    assert manual.leaves_out_a_name_of(parsed(Script(("import shop",), body))) == is_left_out


def test_a_project_in_a_folder_called_news_has_docs(tmp_path):
    assert manual_of(tmp_path, {"news/README.md": b"fee"}, Path("news")).describes("fee")


def test_with_contrived_off_its_exposures_are_weighed_like_the_others():
    assert searched.doubt_after({"exposed": 0, "in_private_code": 1}, ["contrived"]) is searched.PRIVATE


@pytest.mark.parametrize(
    ("readme", "signs", "rule"),
    [("`cost` gives the price.", (0, 1), "undocumented"), ("`cost` adds `fee`.", (1, 0), None)],
)
def test_the_projects_docs_decide_whether_an_exposure_is_shown(readme, signs, rule, tmp_path):
    code = "def fee(n):\n    total = -n\n    return total\n\ndef cost(): ...\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code).write("README.md", readme)
    sample.write("test_acts.py", "from acts import fee\ndef test(): assert fee(0) == 0\n")
    finding = sample.run(suggest=True, settings=Settings(suggest_seconds=120)).find("total = n")
    assert (finding.measures["documented"], finding.measures["exposed_by_undocumented_name"]) == signs
    assert (finding.rule, finding.commented, bool(finding.suggested_test)) == (rule, rule is None, True)


@pytest.mark.parametrize(
    ("logic", "weight", "outcome"),
    [
        ("x", 1, ("tunable", True, True)),
        ("-x", 1, ("tunable", False, False)),
        ("-x", 1.2, (None, True, True)),
    ],
)
def test_a_changed_default_is_searched_and_shown_only_if_alone_or_voted_for(logic, weight, outcome, tmp_path):
    code = f"def pad(x, width=4):\n    y = {logic}\n    return [y] * width\n"
    sample = Sample(tmp_path / "shop", None).write("pads.py", code)
    sample.write("test_pads.py", "from pads import pad\ndef test(): assert pad(0)[0] == 0\n")
    options = {"suggest_all": False, "weights": {"constant/default": weight}}
    run = sample.run(suggest=True, settings=Settings(suggest_seconds=120), **options)
    finding = run.find("def pad(x, width=5):")
    assert (finding.rule, finding.commented, bool(finding.suggested_test)) == outcome


@pytest.mark.parametrize(
    ("readme", "weight", "outcomes"),
    [
        ("", 1, [("borderline", False, True), ("borderline", True, True)]),
        ("`fee`", 1, [(None, True, True), ("undocumented", False, True)]),
        ("", 1.2, [(None, True, True)] * 2),
    ],
)
def test_of_exposures_that_nothing_speaks_for_one_is_shown(readme, weight, outcomes, tmp_path):
    code = "".join(f"def {name}(n):\n    {name}d = -n\n    return {name}d\n" for name in ("fee", "fine"))
    sample = Sample(tmp_path / "shop", None).write("acts.py", code).write("README.md", readme)
    sample.write("test_acts.py", "from acts import fee, fine\ndef test(): assert fee(0) == fine(0) == 0\n")
    options = {"suggest_all": False, "weights": {"unary": weight}}
    run = sample.run(suggest=True, settings=Settings(suggest_seconds=120), **options)
    found = [run.find("feed = n"), run.find("fined = n")]
    found.sort(key=lambda each: each.commented and bool(each.rule))
    assert [(each.rule, each.commented, bool(each.suggested_test)) for each in found] == outcomes


@pytest.mark.parametrize("share", [Share(), Share(done=frozenset())], ids=["whole", "shard"])
def test_a_result_speaks_for_changed_logic_and_not_enough_for_a_changed_value(share, tmp_path):
    sample = Sample(tmp_path / "shop", None).write("acts.py", "def fee(n):\n    return n + 4\n")
    sample.write("test_acts.py", "from acts import fee\ndef test(): fee(0)\n")
    run = sample.run(suggest=True, share=share, settings=Settings(suggest_seconds=120))
    assert [run.find(code).rule for code in ("return n - 4", "return n + 5")] == [None, "borderline"]


def test_private_code_without_a_sign_is_not_searched_beside_a_comment(tmp_path):
    code = "def _turn(n):\n    turned = -n\n    return turned\ndef fee(n):\n    return -_turn(n)\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", "from acts import fee\ndef test(): assert fee(0) == 0\n")
    run = sample.run(suggest=True, suggest_all=False, settings=Settings(suggest_seconds=120))
    private = run.find("turned = n")
    assert run.find("return _turn(n)").commented
    assert (private.rule, private.commented) == ("borderline", False)
    assert "inputs_tried" not in private.measures


@pytest.mark.parametrize(
    ("operator", "context", "appeal", "tunes"),
    [
        *(("constant", "default", 1, True), ("slice", "index", 0.75, True)),
        *(("constant", "definition", 1, False), ("string", "argument", 1.2, False)),
        ("relational", "condition", 1, False),
    ],
)
def test_only_a_plain_value_that_goes_in_is_tuned(operator, context, appeal, tunes):
    assert searched.tunes_a_value(operator, context, appeal) == tunes


def test_the_terminal_gives_no_empty_reason_for_a_comment_that_fills_in(tmp_path):
    sample = Sample(tmp_path / "shop", None).write(
        "pads.py", "def pad(x, width=4):\n    return [x] * width\n"
    )
    sample.write("test_pads.py", "from pads import pad\ndef test(): assert pad(0)[0] == 0\n")
    lines = [line.strip() for line in sample.command("--all", "--suggest").stdout.splitlines()]
    assert any("width=5" in line for line in lines) and "None" not in lines
