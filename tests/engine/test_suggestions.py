import json
import re
import subprocess

import pytest

from mutweb_contract.findings import Finding, Status
from mutweb_contract.probe_messages import Script
from mutweb_engine.settings import Settings
from mutweb_engine.suggestions.patch import files_of, patch_of
from mutweb_engine.suggestions.scripts import parsed
from mutweb_engine.suggestions.shrinking import simpler
from tests.engine.harness import PATIENT, Sample


def searched(folder, code, test, mutated, seconds=PATIENT.suggest_seconds):
    sample = Sample(folder / "shop", None).write("acts.py", code).write("test_acts.py", test)
    return sample.found(mutated, seconds)


def suggested(folder, code, test, mutated):
    return searched(folder, code, test, mutated).suggested_test


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("exposable") / "shop", "exposable").commit()
    return sample.run(suggest=True, settings=PATIENT)


@pytest.mark.parametrize(
    ("mutated", "written"),
    [
        (
            "return amount <= 500",
            "from shop import fee\n\n\ndef test_fee_of_500():\n    assert fee(500) == 0\n",
        ),
        ("return 5", "days(Parcel(100, speed=Speed.COURIER)) == 2\n"),
        ("return name", 'label("ada", shout=True) == "ADA"'),
        ("return values * values.sum()", ".tolist() == "),
    ],
)
def test_the_input_is_simple_and_goes_through_a_public_name(mutated, written, shop):
    assert written in shop.find(mutated).suggested_test


def test_the_sentence_gives_both_results(shop):
    assert (
        shop.find("return amount <= 500").difference
        == "`fee(500)` returns `0`. With this change it returns `7`."
    )


def test_the_same_seed_tries_the_same_inputs_in_another_process(shop):
    again = Sample(shop.folder.with_name("again"), "exposable")
    again.write("pyproject.toml", f"[tool.mutweb]\nsuggest_seconds = {PATIENT.suggest_seconds}\n").commit()
    done = again.mutweb("run", "--all", "--suggest", "--jobs=1", "--json=-", PYTHONHASHSEED="7")
    first, second = (
        {each.id: (each.measures.get("inputs_tried"), each.suggested_test) for each in findings}
        for findings in (shop.report.findings, map(Finding.from_json, json.loads(done.stdout)["findings"]))
    )
    assert first == second


def test_a_changed_argument_and_an_objects_state_are_compared(shop):
    assert "    tidy(items)\n    assert items == [" in shop.find("pass", "items.sort").suggested_test
    assert "basket.total() == " in shop.find("pass", "_prices.append").suggested_test


def test_the_patch_applies_passes_and_leaves_no_survivor(shop):
    survivors = [each for each in shop.report.findings if each.status is Status.SURVIVED]
    assert {each.suggested_path for each in survivors} == {"tests/test_orders_gaps.py"}
    patched = Sample(shop.folder.with_name("patched"), "exposable").commit()
    subprocess.run(["git", "apply"], input=patch_of(survivors), text=True, cwd=patched.folder, check=True)
    after = {each.id: each.status for each in patched.run().report.findings}
    assert (patched.notes(), {after[each.id] for each in survivors}) == ({}, {Status.KILLED})


AWKWARD = {
    "writes": ("open(os.path.join(FOLDER, f'{n}.txt'), 'w').close()", "writes files"),
    "draws": ("random.random()", "chance"),
    "times": ("datetime.datetime.now()", "clock"),
    "dates": ("time.strftime('%Y')", "clock"),
    "parses": ("sys.argv[1:]", "command line"),
    "flags": ("'-v' in sys.argv", "command line"),
    "counts": ("len(sys.argv)", "command line"),
    "exports": ("os.environ['SHOP_LAST'] = str(n)", "writes files"),
    "waits": ("time.sleep(1.05)", "too slow"),
}


ON_A_GPU = """import torch
def _start():  # pragma: no mutate
    try:
        torch.ones(1).cuda()  # pragma: no mutate
    except Exception as error:
        raise ValueError from error  # pragma: no mutate
def act(n):
    if n != 0:
        _start()  # pragma: no mutate
    return -n
"""


def test_no_test_asserts_that_there_is_no_gpu(tmp_path):
    test = "from acts import act\ndef test_act(): assert act(0) == 0\n"
    finding = searched(tmp_path, ON_A_GPU, test, "return n", seconds=2)
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
    assert "needs a GPU" in finding.unsuggested


@pytest.mark.parametrize(("statement", "reason"), AWKWARD.values(), ids=AWKWARD)
def test_what_cannot_be_tested_safely_gets_a_reason_and_harms_nothing(statement, reason, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    head = f"import datetime, os, random, sys, time\nFOLDER = {str(outside)!r}  # pragma: no mutate\n"
    code = f"{head}def act(n):\n    {statement}  # pragma: no mutate\n    return -n\n"
    test = "from acts import act\ndef test_act(): assert act(0) == 0\n"
    finding = searched(tmp_path, code, test, "return n", seconds=2)
    assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
    assert reason in finding.unsuggested
    assert {file.name for file in outside.iterdir()} <= {"0.txt"}


def test_an_endless_or_equivalent_mutant_stays_a_survivor(tmp_path, monkeypatch):
    monkeypatch.setattr("mutweb_engine.survivors.searched.LONG_SEARCH", 3)
    code = "def same(n):\n    return abs(-n)\n\ndef wait(n):\n    while n and not n:\n        pass\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", "from acts import *\ndef test(): assert same(3) == 3; wait(0)\n")
    sample.run(suggest=True, settings=Settings(suggest_seconds=2))
    for mutated, reason in [("return abs(n)", "does not prove"), ("while n and n:", "without end")]:
        finding = sample.find(mutated)
        assert (finding.status, finding.suggested_test) == (Status.SURVIVED, None)
        assert reason in finding.unsuggested
    resisting, endless = sample.find("return abs(n)"), sample.find("while n and n:")
    assert (resisting.rule, resisting.commented, endless.rule) == ("resisted", False, "unproven")


@pytest.mark.parametrize(("rules_off", "is_cut_short"), [([], True), (["rare"], False)])
def test_a_search_for_comments_ends_once_no_find_would_be_shown(
    rules_off, is_cut_short, tmp_path, monkeypatch
):
    monkeypatch.setattr("mutweb_engine.survivors.searched.LONG_SEARCH", 1)
    sample = Sample(tmp_path / "shop", None).write("acts.py", "def act(n):\n    n = abs(-n)\n    return n\n")
    sample.write("test_acts.py", "from acts import act\ndef test(): assert act(3) == 3\n")
    settings = Settings(suggest_seconds=120 if is_cut_short else 5, rules_off=rules_off)
    finding = sample.run(suggest=True, suggest_all=False, settings=settings).find("n = abs(n)")
    assert (finding.rule, finding.measures["inputs_tried"] <= 150) == ("resisted", is_cut_short)


def test_a_mutant_that_is_only_slower_gets_its_test(tmp_path):
    code = "import time\ndef act(n, limit=0):\n    if limit and not limit:\n"
    code += "        return time.sleep(0.2) or 1  # pragma: no mutate\n"
    test = "from acts import act\ndef test(): assert act(1) is None\n"
    finding = searched(tmp_path, code, test, "if limit and limit:", seconds=3)
    assert finding.suggested_test.endswith(" is None\n")


def test_a_mutant_that_only_changes_whether_a_file_is_written_has_not_resisted(tmp_path):
    code = "def save(n):\n    if n > 5:\n        open('saved', 'w').close()  # pragma: no mutate\n"
    test = "from acts import *\ndef test(): save(1)\n"
    finding = searched(tmp_path, code, test, "if n <= 5:", seconds=1)
    assert (finding.rule, finding.suggested_test, "files" in finding.unsuggested) == ("unproven", None, True)


def test_a_process_id_that_was_noted_on_import_is_no_difference(tmp_path):
    code = "import os\nME = os.getpid()  # pragma: no mutate\ndef act(n):\n    return ME, abs(-n)\n"
    test = "from acts import act\ndef test(): assert act(3)[1] == 3\n"
    finding = searched(tmp_path, code, test, "return ME, abs(n)", seconds=1)
    assert (finding.measures["inputs_differing"], "does not prove" in finding.unsuggested) == (0, True)


def test_an_input_that_reads_standard_input_does_not_count(tmp_path):
    code = "import sys\ndef act(n):\n    if n: sys.stdin.read()  # pragma: no mutate\n    return -n\n"
    finding = searched(
        tmp_path, code, "import acts\ndef test(): assert acts.act(0) == 0\n", "return n", seconds=1
    )
    assert (finding.suggested_test, "did not hold" in finding.unsuggested) == (None, False)


def test_a_function_that_no_test_calls_is_given_a_stream_and_what_it_writes_is_compared(tmp_path):
    code = "def dump(fp, end='.'):\n    fp.write(end)  # pragma: no mutate\n"
    written = suggested(
        tmp_path, code, "import acts\ndef test(): assert acts.dump\n", "def dump(fp, end='XX.'):"
    )
    assert written.endswith('    acts.dump(stream)\n    assert stream.getvalue() == "."\n')


def test_a_dataclass_that_a_test_defines_can_be_an_input(tmp_path):
    code = "import typing\ndef count(kind):\n    return -len(typing.get_type_hints(kind))\n"
    test = "import dataclasses, acts\ndef test():\n    @dataclasses.dataclass\n    class Item:\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.write("test_acts.py", test + "        size: int\n    assert acts.count(Item)\n")
    finding = sample.found("return len(typing.get_type_hints(kind))")
    assert "count(Item) == -1" in finding.suggested_test


def test_a_test_that_would_spoil_the_others_is_withdrawn(tmp_path):
    code = "SEEN = set()\ndef add(n):\n    SEEN.add(n)  # pragma: no mutate\n    return -n\n"
    sample = Sample(tmp_path / "shop", None).write("seen.py", code)
    sample.write("test_seen.py", "from seen import *\ndef test(): assert add(0) == 0 and SEEN == {0}\n")
    finding = sample.found("return n")
    assert (finding.suggested_test, "other tests" in finding.unsuggested) == (None, True)


@pytest.mark.parametrize("failures", [1, 99])
def test_a_test_of_the_project_that_fails_by_itself_withdraws_nothing(failures, tmp_path):
    # It starts to fail once it has seen the new file, and so after the baseline.
    unsteady = f"""import pathlib
MARKS = pathlib.Path({str(tmp_path / "marks")!r})
def test_unsteady():
    if MARKS.exists() or pathlib.Path("test_acts_gaps.py").exists():
        with MARKS.open("a") as marks: marks.write("x")
        assert len(MARKS.read_text()) > {failures}
"""
    sample = Sample(tmp_path / "shop", None).write("acts.py", "def act(n):\n    return -n\n")
    sample.write("test_acts.py", f"from acts import act\ndef test(): assert act(0) == 0\n{unsteady}")
    finding = sample.found("return n")
    assert ((tmp_path / "marks").exists(), finding.unsuggested) == (True, None)


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_on_other_pythons_with_unittest_and_the_command(version, tmp_path, python_of):
    python = python_of(version)
    sample = Sample(tmp_path / "shop", None).write("fees.py", "def fee(n):\n    return -n\n")
    test = "import unittest, fees\nclass T(unittest.TestCase):\n"
    test += "    def test(self): self.assertEqual(fees.fee(0), 0)\n"
    sample.write("fees_test.py", test).write("pyproject.toml", "[tool.mutweb]\nsuggest_seconds = 120\n")
    done = sample.command("--all", "--python", python, "--patch", "-")
    assert "+++ b/fees_gaps_test.py" in done.stdout
    assert "today's behaviour" in done.stderr


def test_no_test_records_this_machine_or_what_came_before_it(tmp_path):
    code = """import itertools, os, time
IDS = itertools.count()  # pragma: no mutate
def ticket(): return next(IDS)
def home(): return os.path.expanduser("~")  # pragma: no mutate
def place(): return home()
def year(): return time.strftime("%Y", time.gmtime(0))  # pragma: no mutate
def epoch(): return year()
def secret(): return os.environ["SHOP_KEY"].upper()  # pragma: no mutate
def key(): return secret()
"""
    sample = Sample(tmp_path / "shop", None).write("acts.py", code)
    sample.environment["SHOP_KEY"] = "hunter2"
    sample.write("test_acts.py", "from acts import *\ndef test(): ticket(), place(), epoch(), key()\n")
    sample.run(suggest=True, settings=Settings(suggest_seconds=0.5))
    tests = {
        name: sample.find(f"def {name}(): return None").suggested_test
        for name in ("ticket", "place", "epoch", "key")
    }
    assert [name for name, test in tests.items() if test] == ["epoch"]
    assert "HUNTER2" not in str(sample.report.to_json())


def test_a_file_of_the_project_is_found_from_the_tests_own(tmp_path):
    code = "def size(path):\n    return -len(open(path).read())\n"
    test = "import os, acts\nDATA = os.path.join(os.path.dirname(__file__), 'data.txt')\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code).write("data.txt", "four")
    sample.write("test_acts.py", test + "def test(): assert acts.size(DATA)\n")
    finding = sample.found("return len(open(path).read())")
    assert re.search(
        r"size\(str\(pathlib.Path\(__file__\).parent / .data.txt.\)\) == -4", finding.suggested_test
    )


def test_an_object_with_a_random_id_is_tested_by_another_part_even_of_a_like_name(tmp_path):
    code = "import uuid\nclass Node:\n    def __init__(self, n):\n"
    code += "        self.id = str(uuid.uuid4())  # pragma: no mutate\n        self.idle = -n\n"
    test = "from acts import Node\ndef test(): assert Node(0).idle == 0\n"
    assert ".idle == " in suggested(tmp_path, code, test, "self.idle = n")


def test_a_word_is_spelt_as_the_docstring_spells_it(tmp_path):
    code = 'import string\ndef label(form, n):\n    "The form may hold $next_page and more."\n'
    code += "    next_page = -n\n    return string.Template(form).safe_substitute(locals())\n"
    test = "from acts import label\ndef test(): assert label('Page', 2) == 'Page'\n"
    assert "$next_page" in suggested(tmp_path, code, test, "next_page = n")


def test_a_negative_bound_is_tried(tmp_path):
    # The `+=` refuses a number in place of the text.
    code = "def fits(text):\n    text += ''  # pragma: no mutate\n    return int(text) >= -2147483648\n"
    test = "from acts import fits\ndef test(): assert fits('7') and not fits('-9999999999')\n"
    sample = Sample(tmp_path / "shop", None).write("acts.py", code).write("test_acts.py", test)
    finding = sample.found("return int(text) > -2147483648", seconds=30)
    assert "fits('-2147483648') is True" in finding.suggested_test


def test_a_test_gets_the_mark_by_which_the_project_selects_its_own(tmp_path):
    sample = Sample(tmp_path / "shop", None).write("acts.py", "def act(n):\n    return -n\n")
    sample.write("pytest.ini", "[pytest]\naddopts = -m 'unit and not slow'\nmarkers =\n  unit\n  slow\n")
    sample.write(
        "test_acts.py", "import acts, pytest\n@pytest.mark.unit\ndef test(): assert acts.act(0) == 0\n"
    )
    finding = sample.found("return n")
    assert "\n\n\n@pytest.mark.unit\ndef test_act" in finding.suggested_test


def test_a_property_of_an_exception_is_compared(tmp_path):
    code = "class Refused(Exception):\n    @property\n    def code(self):\n        return -self.args[0]\n"
    code += "def refuse(n):\n    raise Refused(n)\n"
    test = "import acts, pytest\ndef test():\n    with pytest.raises(acts.Refused) as error:\n"
    test += "        acts.refuse(3)\n    assert error.value.code\n"
    assert re.search(r"\.code == -\d", suggested(tmp_path, code, test, "return self.args[0]"))


def test_a_table_of_the_project_is_imported_and_not_copied(tmp_path):
    code = "RATES = ['low', 'high']  # pragma: no mutate\ndef size(rates):\n    return -len(rates)\n"
    test = "from acts import RATES, size\ndef test():\n    assert size(RATES)\n"
    assert "size(RATES) == -2" in suggested(tmp_path, code, test, "return len(rates)")


def test_shrinking_keeps_a_name_that_would_otherwise_be_random(tmp_path):
    code = "import uuid\nclass Node:\n    def __init__(self, name=None):  # pragma: no mutate\n"
    code += "        self._name = name or str(uuid.uuid4())  # pragma: no mutate\n"
    code += "    def label(self):\n        return self._name.upper()\n"
    test = "from acts import Node\ndef test():\n    assert Node(name='a').label()\n"
    assert "Node(name=" in suggested(tmp_path, code, test, "return self._name.lower()")


def test_text_that_names_a_project_stays_text(tmp_path):
    code = "def size(text):\n    return -len(text)\n"
    test = "from acts import size\ndef test():\n    assert size('<project>')\n"
    assert "size('<project>') == -9" in suggested(tmp_path, code, test, "return len(text)")


def test_a_time_gets_the_field_that_the_code_reads(tmp_path):
    code = "def fraction(moment):\n    return -moment.microsecond\n"
    test = "import datetime, acts\ndef test(): assert acts.fraction(datetime.datetime(2024, 5, 6)) == 0\n"
    assert "microsecond=" in suggested(tmp_path, code, test, "return moment.microsecond")


def test_a_type_that_a_callee_tells_apart_is_tried(tmp_path):
    code = "def _kind(value):  # pragma: no mutate\n    return 'f' if isinstance(value, bytes) else 's'\n"
    code += "def is_raw(value):\n    return _kind(value) == 'f'\n"
    test = "from acts import is_raw\ndef test(): assert not is_raw('a')\n"
    assert "assert is_raw(b'" in suggested(tmp_path, code, test, "return _kind(value) == 'XXf'")


def test_a_function_that_a_decorator_attaches_is_called(tmp_path):
    code = "def counted(function):\n    def wrapper(): return function()  # pragma: no mutate\n"
    code += "    size = -3\n    wrapper.size = lambda: size  # pragma: no mutate\n    return wrapper\n"
    test = "from acts import counted\ndef test():\n    @counted\n    def one(): return 1\n    assert one()\n"
    assert "one.size() == -3" in suggested(tmp_path, code, test, "size = 3")


def test_a_subclass_shows_that_the_class_is_kept(tmp_path):
    code = "class Box:\n    def is_plain(self):\n        return type(self) is Box or False\n"
    test = "from acts import Box\ndef test(): assert Box().is_plain()\n"
    assert "class CustomBox(Box):" in suggested(tmp_path, code, test, "return type(self) is Box or True")


@pytest.mark.parametrize(("taken", "flag"), [("sys.argv", "-v"), ("sys.argv[1:]", "-q")])
def test_no_test_depends_on_a_command_line_that_was_taken_on_import(taken, flag, tmp_path):
    code = f"import sys\nARGUMENTS = {taken}  # pragma: no mutate\n"
    code += f"def is_quiet():\n    return '{flag}' not in ARGUMENTS\n"
    test = "import acts\ndef test(): acts.is_quiet()\n"
    finding = searched(tmp_path, code, test, f"return '{flag}' in ARGUMENTS", seconds=1)
    assert (finding.suggested_test, "command line" in finding.unsuggested) == (None, True)


@pytest.mark.parametrize("reading", ["open(path).close()", "path == __file__ or os.close(os.dup2(0, 90))"])
def test_no_test_uses_a_number_as_a_file(reading, tmp_path):
    code = f"import os\ndef kind(path):\n    {reading}  # pragma: no mutate\n"
    code += "    return isinstance(path, int) and 7\n"
    test = "import acts\ndef test(): assert acts.kind(acts.__file__) is False\n"
    finding = searched(tmp_path, code, test, "return isinstance(path, int) and 8", seconds=2)
    assert (finding.suggested_test, "interpreter" in finding.unsuggested) == (None, False)


@pytest.mark.parametrize("taken", ["random.random()", "sys.argv[-1]"])
def test_what_is_taken_on_import_is_not_put_down_to_the_mutant(taken, tmp_path):
    code = f"import random, sys\nTAKEN = {taken}  # pragma: no mutate\n"
    code += "def tag(word):\n    return len(word) + 0, TAKEN\n"
    test = "from acts import tag\ndef test(): assert tag('ab')[0] == 2\n"
    finding = searched(tmp_path, code, test, "return len(word) - 0, TAKEN", seconds=1)
    assert (finding.measures["inputs_reaching"] > 0, finding.measures["inputs_differing"]) == (True, 0)


def test_an_attribute_or_a_keyword_brings_no_import_of_its_name():
    imports = ("from shop import Bag", "from shop import fee", "from shop import size")
    assert parsed(Script(imports, "Bag")).of(["Bag(size=2).fee()"]).imports == imports[:1]


def test_a_name_that_the_mutant_takes_away_is_said_to_break_the_import(tmp_path):
    sample = Sample(tmp_path / "shop", None).write("shop/fees.py", "def fee(n):\n    return n\n")
    sample.write("shop/__init__.py", "from . import fees\n__all__ = ['charge']\ncharge = fees.fee\n")
    sample.write("test_fees.py", "from shop.fees import fee\ndef test(): assert fee(3) == 3\n")
    finding = sample.run(suggest=True, settings=Settings(suggest_seconds=10)).find("pass", "charge")
    assert finding.difference.endswith("With this change the test's imports fail.")


def test_a_click_command_is_tested_by_what_it_prints(tmp_path):
    code = "import click\n@click.command()\ndef hail():\n    click.echo(__name__.upper())\n"
    test = "from click.testing import CliRunner\nfrom acts import hail\n"
    test += "def test():\n    result = CliRunner().invoke(hail)\n    assert result.exit_code == 0\n"
    written = suggested(tmp_path, code, test, "click.echo(__name__.lower())")
    assert ("from acts import hail" in written, ".output == " in written) == (True, True)


def test_an_empty_product_is_written_as_an_empty_list():
    for text in ("f([1] * False)", "f(0 * [1])"):
        assert ["f([])"] in [parsed(each).texts for each in simpler(parsed(Script((), text)))]


def test_two_functions_of_one_name_keep_their_own_imports():
    def finding(module):
        test = f"from {module} import fee\n\n\ndef test_fee():\n    assert fee() == 1\n"
        return Finding(
            "id", "code", "constant", Status.SURVIVED, suggested_test=test, suggested_path="test_a.py"
        )

    assert files_of(map(finding, ["uk", "us"]))["test_a.py"] == (
        "from uk import fee\n\n\ndef test_fee():\n    assert fee() == 1\n\n\n"
        "def test_fee_2():\n    from us import fee\n\n    assert fee() == 1\n"
    )


def test_code_that_names_nan_is_given_one(tmp_path):
    code = "import json\ndef act(value):\n    return json.dumps(value, allow_nan=False)\n"
    test = "from acts import act\ndef test_act(): assert act(1) == '1'\n"
    written = suggested(tmp_path, code, test, "return json.dumps(value, allow_nan=True)")
    assert re.search(r"raises\(ValueError\):\n +act\(float\(", written)


def test_a_project_may_use_pytests_cache(tmp_path):
    sample = Sample(tmp_path / "shop", None).write("pytest.ini", "[pytest]\naddopts = --failed-first\n")
    sample.write("acts.py", "def act(n):\n    return -n\n")
    sample.write("test_acts.py", "from acts import act\ndef test_act(): assert act(0) == 0\n")
    assert sample.found("return n").suggested_test


def test_a_message_that_python_words_is_not_asserted(tmp_path):
    code = "def act(text):\n    int(text[1:] + 'x')\n"
    tests = (
        "import pytest, acts\ndef test_act():\n    with pytest.raises(ValueError):\n        acts.act('ab')\n"
    )
    assert searched(tmp_path, code, tests, "int(text[2:] + 'x')", seconds=1).suggested_test is None


def test_a_call_on_the_way_keeps_the_arguments_that_the_test_made(tmp_path):
    code = (
        "def total(prices, fee=0):\n"
        "    return sum(each['net'] for each in prices) + fee  # pragma: no mutate\n"
        "def act(prices):\n    return total(prices, 0)  # pragma: no mutate\n"
    )
    tests = "from acts import act\ndef test_act(): assert act([{'net': 7}]) == 7\n"
    test = searched(tmp_path, code, tests, "def total(prices, fee=1):").suggested_test
    assert "net" in test and "== 7" in test
