"""Situations in which a shortcut would give another verdict than the whole suite in a fresh process."""

import subprocess
import sys

import pytest

from mutweb_engine.errors import CouldNotMeasure

TAX_KILLED = "return price / 2 if price > 100 else 0"
TAX_SURVIVES = "return price * 2 if price >= 100 else 0"


def install(project, python, *how):
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, *how, project.folder], check=True, capture_output=True)


@pytest.mark.parametrize("layout", ["src", "python"])
@pytest.mark.parametrize("how", [[], ["-e"], ["--config-settings=editable_mode=strict", "-e"]], ids=str)
def test_an_installed_package_is_tested_from_the_copy(sample, own_python, layout, how):
    project = sample("installed_package")
    (project.folder / "src").rename(project.folder / layout)
    with (project.folder / "pyproject.toml").open("a") as settings:
        settings.write(f'[tool.setuptools.packages.find]\nwhere = ["{layout}"]\n')
    install(project, own_python, *how)
    project.run(own_python)
    assert project.status(TAX_KILLED) == "killed"
    assert project.status(TAX_SURVIVES) == "survived"


def test_tests_that_cannot_see_the_copy_are_a_set_up_error(sample):
    project = sample("installed_package")
    original = project.folder / "src/shop/tax.py"
    project.write(
        "tests/test_tax.py", f"import runpy\ndef test(): assert runpy.run_path('{original}')['tax'](200)"
    )
    with pytest.raises(CouldNotMeasure, match="would see no mutant"):
        project.run()


def test_the_canary_catches_tests_that_run_a_cached_copy(sample, tmp_path):
    project = sample("own_code_cache")
    project.environment["CACHE"] = str(tmp_path / "cache")
    with pytest.raises(CouldNotMeasure, match="broken on purpose"):
        project.run()


def test_a_verdict_does_not_depend_on_luck(sample):
    project = sample().write(
        "lib.py", "import random\ndef roll():\n" + "    assert random.random() < 1 - 0.5 * 0\n" * 8
    )
    project.write("test_lib.py", "import lib\ndef test(): lib.roll()\n").slowed()
    first = project.run(jobs=2).report.findings
    assert {finding.status for finding in first if "0.5 * 1" in finding.mutated} == {"killed", "survived"}
    assert project.run(jobs=2).report.findings == first


def test_a_seed_set_in_conftest_holds_in_forks(sample):
    project = sample().write("conftest.py", "import random\nrandom.seed(4)\n").slowed()
    project.write("lib.py", "import random\ndef draw():\n    return random.random() + 0\n")
    project.write(
        "test_lib.py", "import lib, random\ndef test(): assert lib.draw() == random.Random(4).random()"
    )
    assert project.run(jobs=2).status("return random.random() - 0") == "survived"
    assert project.status("return random.random() + 1") == "killed"


def test_a_module_is_matched_by_its_real_path(sample):
    finding = sample("pytest_pythonpath").run().find("return a - b")
    assert (finding.path, finding.status) == ("lib/calc.py", "killed")
    assert finding.covered_by == finding.killed_by == ["tests/test_calc.py::test_add"]


@pytest.mark.parametrize("slow", [0, 0.5])
def test_code_that_runs_at_import_is_judged_by_the_tests_that_depend_on_it(sample, slow):
    project = sample("built_at_import").slowed(slow).run()
    killers = {
        "LIMIT = 11": "test_constants",
        'TABLE = {"gold": 4}': "test_constants",
        "def padded(width=6):": "test_default",
        "@scaled(5)": "test_decorator",
        "return function(value) / factor": "test_decorator",
        "self.area = side / side": "test_object",
    }
    for mutated, killer in killers.items():
        assert project.find(mutated).killed_by == [f"test_rates.py::{killer}"]
    assert project.status("UNCHECKED = 21") == "survived"
    broken = project.find("FIRST = [7][1]")
    assert (broken.status, broken.reason) == (
        "killed",
        "It breaks the import: IndexError: list index out of range",
    )


def test_parametrised_cases_judge_a_table_that_conftest_imports(sample):
    project = sample("parametrised_table").run()
    killers = {
        'RULES = {"ox": "oxen", "man": "XXmen", "fish": "fish"}': "test_rules[1-man-men]",
        'RULES = {"ox": "oxen", "man": "men", "fish": "XXfish"}': "test_with_a_fixture[fish]",
        "SIZES = [1, 3]": "test_sizes[2]",
    }
    for mutated, killer in killers.items():
        assert project.find(mutated).killed_by == [f"test_plurals.py::{killer}"]
    assert project.status("SKIPPED = 6") == project.status("UNCHECKED = 10") == "survived"
    project.assert_agrees_with_plain_pytest()


def test_state_that_one_test_leaves_and_another_asserts_on(sample):
    project = sample("shared_state")
    quick = project.run(jobs=2).report.findings
    project.assert_agrees_with_plain_pytest()
    slow = project.slowed().run(jobs=2).report.findings
    assert [(each.id, each.status, each.killed_by) for each in slow] == [
        (each.id, each.status, each.killed_by) for each in quick
    ]
    killers = {
        ("PRICES[name] = cost - 10", ""): "test_table",
        ("return value / 2", ""): "test_cache",
        ('return {"total": 3 - 4}', ""): "test_fixture",
        ("basket.append(count + 1)", ""): "test_filled_fixture",
        ("pass", 'SETTINGS["digits"] = 2'): "test_settings",
        ("pass", "del os.environ"): "test_environment",
        ("path.write_text(str(6 / 7))", ""): "test_file",
        ("pass", "path.write_text"): "test_file",
    }
    for mutant, killer in killers.items():
        assert project.find(*mutant).killed_by == [f"test_b_asserts.py::{killer}"], mutant
    # Alone, test_selling fails on this one; after the shop is opened, as in the suite, it passes.
    assert project.status("pass", "Needless") == "survived"


@pytest.mark.parametrize(
    ("holder", "leak", "check"),
    [
        ("class Box: items = []", "Box.items.append(n + 1)", "lib.Box.items in ([], [3])"),
        ("class Box: pass", "Box.seen = n + 1", "getattr(lib.Box, 'seen', 3) == 3"),
        ("import itertools; ids = itertools.count()", "n + 1 == 3 or next(ids)", "next(lib.ids) == 0"),
        ("data = bytearray(b'\\3')", "data[0] = n + 1", "lib.data[0] == 3"),
        (
            "import threading; lock = threading.Lock()",
            "n + 1 == 3 or lock.acquire()",
            "not lib.lock.locked()",
        ),
        ("import threading; mine = threading.local()", "mine.n = n + 1", "getattr(lib.mine, 'n', 3) == 3"),
        (
            "import contextvars; n_var = contextvars.ContextVar('n')",
            "n_var.set(n + 1)",
            "lib.n_var.get(3) == 3",
        ),
        ("import decimal", "decimal.getcontext().prec = 25 + (n + 1)", "lib.decimal.getcontext().prec == 28"),
        (
            "import mimetypes; mimetypes.init()",
            "mimetypes.add_type('a/b', f'.x{n + 1}')",
            "'.x1' not in lib.mimetypes.types_map",
        ),
        (
            "from csv import register_dialect, list_dialects",
            "register_dialect(str(n + 1))",
            "'1' not in lib.list_dialects()",
        ),
        (
            "pass",
            "import csv; csv.register_dialect(str(n + 1))",
            "'1' not in __import__('csv').list_dialects()",
        ),
        ("import string", "string.extra = n + 1", "getattr(lib.string, 'extra', 3) == 3"),
        ("def keep(n=0, seen=[]): seen += [n]; return seen", "keep(n + 1)", "1 not in lib.keep()"),
    ],
)
def test_each_kind_of_leaked_state_reaches_the_test_that_sees_it(sample, holder, leak, check):
    project = sample().slowed()
    project.write("lib.py", f"{holder}  # pragma: no mutate\ndef act(n):\n    {leak}\n")
    project.write("test_a.py", "import lib\ndef test_acts(): lib.act(2)\n")
    project.write("test_b.py", f"import lib\ndef test_sees(): assert {check}\n")
    assert project.run(jobs=1).find(leak.replace("n + 1", "n - 1")).killed_by == ["test_b.py::test_sees"]


def test_a_test_that_cannot_see_a_mutant_is_not_run_for_it(sample, tmp_path):
    project = sample("installed_package")
    runs = tmp_path / "runs"
    project.write(
        "test_far.py",
        f"import time\ndef test(): time.sleep(0.2); print(file=LOG, flush=True)\nLOG = open('{runs}', 'a')",
    )
    project.run(jobs=1)
    assert project.status(TAX_SURVIVES) == "survived"
    assert len(runs.read_text()) == 3, "only the runs without mutants"


def test_a_child_process_sees_the_mutant_and_its_lines_count(sample):
    project = sample("child_process").run()
    for mutated, test in [
        ("return value / 2", "test_module"),
        ("return value - 100", "test_without_our_environment"),
        ("return value + 3", "test_in_a_pool"),
    ]:
        finding = project.find(mutated)
        assert finding.covered_by == finding.killed_by == [f"test_cli.py::{test}"]
    assert project.status("return value // 7") == "no_coverage"


def test_a_child_that_runs_a_script_by_its_path_is_traced(sample):
    script = "def unused():\n    return 7\nprint(len(__name__) * 2)\n"
    test = """import subprocess, sys
def test_script():
    assert subprocess.check_output([sys.executable, "tool.py"]) == b"16\\n"
"""
    project = sample().write("tool.py", script).write("test_tool.py", test).run()
    assert (project.status("print(len(__name__) * 3)"), project.status("return 8")) == (
        "killed",
        "no_coverage",
    )


@pytest.mark.parametrize("files", [0, 20], ids=["left closed", "used again"])
def test_a_child_that_closes_all_its_files_is_traced_and_unharmed(files, sample):
    daemon = f"""import os, tempfile
def unused():
    return 7
os.closerange(3, 1000)
files = [tempfile.TemporaryFile() for _ in range({files})]
written = sum(os.fstat(each.fileno()).st_size for each in files)
print(written, len(__name__) * 2)
"""
    test = """import subprocess, sys
def test_daemon():
    assert subprocess.check_output([sys.executable, "daemon.py"]) == b"0 16\\n"
"""
    project = sample().write("daemon.py", daemon).write("test_daemon.py", test).run()
    assert project.status("return 8") == "no_coverage"
    assert project.status("print(written, len(__name__) * 3)") == "killed"


def test_mutants_of_one_size_within_one_second_are_not_taken_from_a_stale_cache(sample):
    project = sample("same_second").run(jobs=1)
    mutants = ["ONE = 1 != 1", "TWO = 2 != 2", "THREE = 3 != 3", "FOUR = 4 != 4"]
    assert [project.status(mutated) for mutated in mutants] == ["killed", "survived", "killed", "survived"]


def test_torch_threads_in_conftest_cause_no_false_timeout(sample):
    project = sample("torch_threads")
    project.write("grid.py", (project.folder / "grid.py").read_text().replace(".sum()", ".sum() + 1")).run()
    assert project.status("return torch.ones(side, side).exp().sum() - 1") == "survived"
    assert project.status("return None") == "killed"


@pytest.mark.parametrize(
    ("tests", "source", "count"),
    [
        ("test_torch.py", "scripted.py", 2),
        ("test_dynamo.py", "dynamo.py", 1),
        ("test_numba.py", "jitted.py", 1),
    ],
)
def test_code_that_a_compiler_translates_is_covered_and_killed(sample, tests, source, count):
    project = sample("compiled_code").write("pyproject.toml", f"[tool.mutweb]\npytest_args = ['{tests}']\n")
    findings = project.only("return x - x", "return x / x").run(only=[source], jobs=1).report.findings
    assert [finding.status for finding in findings if finding.operator == "arithmetic"] == ["killed"] * count


def test_a_changed_closure_and_a_waiting_generator_are_imported_afresh(either_suite):
    project = either_suite("unswappable").run()
    assert project.status("return None", "value + amount") == "killed"
    assert project.status("return value - amount") == "killed"
    assert project.status("yield start + 1") == "killed"


def test_numpy_is_never_imported_twice(sample):
    project = sample("imports_numpy").run()
    assert project.status("SCALE = 3") == "survived"
    assert project.status("return numpy.array(values).min() * SCALE") == "killed"


def test_coverage_thresholds_xdist_and_random_order_do_not_touch_verdicts(sample):
    project = sample("noisy_addopts").with_plugins()
    first = project.run().report.to_json()
    survivor = project.find("return score > 50")
    assert survivor.status == "survived"
    assert survivor.covered_by == [f"test_grades.py::test_passes[{score}]" for score in (60, 70, 80, 90)]
    assert project.status("return score < 50") == "killed"
    assert project.status("return score - 1") == "no_coverage"
    assert project.run().report.to_json() == first


def test_django_test_cases_on_two_jobs(sample):
    project = sample("django_app").with_plugins().run(jobs=2, only=["notes"])
    assert project.status("return Note.objects.create(stars=max(stars, 5))") == "killed"
    assert project.status("return Note.objects.create(stars=min(stars, 6))") == "survived"
    assert project.status("return Note.objects.filter(stars__gte=5).count()") == "survived"


@pytest.mark.parametrize("inside", [True, False], ids=["in the project", "outside it"])
def test_tests_that_write_one_fixed_file_on_two_jobs(sample, tmp_path, inside):
    project = sample("fixed_file")
    project.environment["LEDGER"] = "ledger.txt" if inside else str(tmp_path / "ledger.txt")
    comparisons = [
        finding for finding in project.run(jobs=2).report.findings if finding.operator == "relational"
    ]
    assert [finding.status for finding in comparisons] == ["survived"] * 12


@pytest.mark.parametrize("fails_every", [2, 3])
def test_red_and_flaky_tests_are_named_and_left_out(either_suite, tmp_path, fails_every):
    project = either_suite("red_and_flaky")
    project.environment |= {"COUNTER": str(tmp_path / "counter"), "FAILS_EVERY": str(fails_every)}
    finding = project.run(jobs=2).find("return amount - 1")
    assert (finding.status, finding.covered_by) == ("survived", ["test_fees.py::test_green"])
    assert "fails without any mutant" in project.notes()["test_fees.py::test_red"]
    assert "flaky" in project.notes()["test_fees.py::test_flaky"]


def test_a_red_test_that_green_ones_need_is_run_to_no_account(either_suite):
    project = either_suite("needs_a_red_test").run()
    assert project.find("ITEMS.append(price / 2)").killed_by == ["test_cart.py::test_green"]
    assert project.notes().keys() == {"test_cart.py::test_red_but_fills", "test_cart.py::test_cases[14]"}


def test_a_wide_fixtures_folder_carries_state(either_suite):
    finding = either_suite("fixture_folder").run().find('(folder / "note").write_text(str(2 - 3))')
    assert finding.killed_by == ["test_notes.py::test_reads"]


def test_what_a_session_takes_is_taken_by_one_at_a_time_and_given_back(sample, tmp_path):
    project = sample("session_lock")
    project.environment["LOCK"] = str(tmp_path / "lock")
    project.run(jobs=2)
    assert (project.status("return a - b + 0"), project.status("return a + b - 0")) == ("killed", "survived")
    assert not (tmp_path / "lock").exists()


def test_a_child_with_its_own_pythonpath_still_kills(sample):
    project = sample("installed_package")
    command = f"PYTHONPATH=src {sys.executable} -c 'import shop.tax; assert shop.tax.tax(200) == 400'"
    project.write("tests/test_tax.py", f"import os\ndef test(): assert os.system({command!r}) == 0\n")
    assert project.run().status(TAX_KILLED) == "killed"


def test_a_test_that_reads_a_rewritten_assertion_is_not_red(sample):
    project = sample("pytest_pythonpath")
    check = "with pytest.raises(AssertionError, match='5 == 0'): assert calc.add(2, 3) == 0"
    project.write("tests/test_calc.py", f"import calc, pytest\ndef test():\n    {check}\n")
    assert project.run().status("return a - b") == "killed"


def test_a_django_project_with_only_manage_py(sample):
    project = sample("django_app").with_plugins()
    (project.folder / "pytest.ini").unlink()
    (project.folder / "notes/test_notes.py").rename(project.folder / "notes/tests.py")
    project.write("manage.py", "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n")
    assert project.run(only=["notes"]).status("return Note.objects.create(stars=max(stars, 5))") == "killed"


def test_a_changes_survivor_gets_a_brief_suite_whole(sample):
    project = sample().slowed().commit()
    # No Python object holds the umask, so nothing shows that this test leaves state.
    project.write("lib.py", "import os\ndef act(n):\n    os.umask(n + 1)\n")
    project.write("test_a.py", "import lib\ndef test_acts(): lib.act(2)\n")
    project.write("test_b.py", "import os\ndef test_sees(): assert os.umask(3) != 1\n")
    assert project.run(base="main").find("os.umask(n - 1)").killed_by == ["test_b.py::test_sees"]


def test_a_test_that_only_tracing_breaks_still_counts(sample):
    project = sample().write("lib.py", "def f(): return 1 + 1\n")
    project.write("test_lib.py", "import lib, sys\ndef test(): assert not sys.gettrace() and lib.f() == 2\n")
    assert project.run().status("def f(): return 1 - 1") == "killed"
    assert not project.notes()


def test_newer_syntax_is_mutated_and_a_file_that_does_not_parse_is_listed(sample, python_of):
    project = sample("newer_syntax")
    for stored in project.folder.glob("*.txt"):
        stored.rename(stored.with_suffix(""))
    project.run(python_of("3.13"))
    assert project.status("return pair[0] - pair[1]") == "killed"
    assert project.notes() == {"broken.py": "Not analysed: it does not parse near line 1."}


def test_a_table_on_one_line_is_left_out_and_the_rest_of_its_file_is_judged(sample):
    project = sample().write("acts.py", f"TABLE = {[*range(1001)]}\nSIZE = 3\n")
    project.write("test_acts.py", "import acts\ndef test(): assert acts.SIZE == 3\n").run()
    assert project.notes() == {"acts.py:1": "Not analysed: the line has more than 1,000 mutants."}
    assert {(each.line, each.status) for each in project.report.findings} == {(2, "killed")}


def test_a_file_too_new_for_the_projects_python_is_listed(sample):
    project = sample("pytest_pythonpath").write(
        "lib/future.py", "def f(x): return t'{x + 1}' if x else [*a for a in x]\n"
    )
    assert "lib/future.py" in project.run().notes()
    assert {finding.path for finding in project.report.findings} == {"lib/calc.py"}


@pytest.mark.parametrize("name", ["shared_state", "parametrised_table", "wrapped_bodies", "plain_unittest"])
def test_other_pythons_give_the_same_verdicts(sample, python_of, name):
    project = sample(name).slowed()
    verdicts = [
        {finding.id: finding.status for finding in project.run(python).report.findings}
        for python in (python_of("3.9"), sys.executable, python_of("3.13"))
    ]
    assert verdicts[0] == verdicts[1] == verdicts[2]


def test_a_unittest_project_needs_no_settings(sample):
    project = sample("plain_unittest").run()
    assert project.find("return total * people").killed_by == ["tests.py::MoneyTest::test_share"]
    assert project.find("return total // people").killed_by == ["tests.py::MoneyTest::test_rest"]


def test_what_pytest_itself_fails_a_test_for_kills(either_suite):
    project = either_suite("pytest_features").run()
    assert project.status("def old(loud=True):") == "killed"
    assert project.status("pass", "file.close()") == "killed"
    assert project.status("def in_thread(divisor=-2):") == "killed"
    assert project.status("return None", "return 3") == "killed"
    square = project.find("return value / value")
    assert square.status == "killed"
    assert square.covered_by == [
        "test_features.py::test_cases_from_a_set",
        "test_features.py::test_cases_named_by_address",
    ]


def test_a_teardown_error_that_an_xfail_test_absorbs_kills_nothing(either_suite):
    project = either_suite("absorbed_teardown").run()
    assert project.status("return 4") == "survived"
    project.assert_agrees_with_plain_pytest()


def test_doctests_and_captured_output_are_judged_as_pytest_judges_them(either_suite):
    project = either_suite("doctests").run()
    assert project.find("return number / 2").killed_by == ["doubling.py::doubling.double"]
    assert project.find("print(double(number - 1))").killed_by == ["test_show.py::test_show"]
    assert project.status("return number * 4") == "survived"
    project.assert_agrees_with_plain_pytest()


def test_brackets_in_a_path_are_no_parameters(sample):
    project = sample().slowed().write("sums.py", "def add(a, b):\n    return a + b\n")
    tests = "from sums import add\ndef test_one(): add(1, 0)\ndef test_two(): assert add(1, 1) == 2\n"
    project.write("test_[a].py", tests).run()
    assert project.find("return a - b").killed_by == ["test_[a].py::test_two"]


def test_verify_overturns_a_wrong_verdict(sample, monkeypatch):
    from mutweb_contract.findings import Status
    from mutweb_engine.code.judge import Judge
    from mutweb_engine.code.trials import Verdict

    monkeypatch.setattr(Judge, "verdict", lambda *_: Verdict(Status.SURVIVED))
    project = sample("installed_package").run(verify=True)
    assert project.status(TAX_KILLED) == "killed"
    assert project.find(TAX_KILLED).id in project.report.verification.wrong
    assert project.find(TAX_SURVIVES).id not in project.report.verification.wrong
