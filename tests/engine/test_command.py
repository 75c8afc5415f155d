"""`mutweb run`, as a user meets it."""

import json
import re

import pytest

FIELDS = (
    "id analysis operator status reason path line end_line original mutated covered_by killed_by commented "
    "suggested_test model rows measures evidence"
)


def test_survivors_are_shown_as_diffs_and_written_as_json(sample, tmp_path):
    done = sample("installed_package").command(
        "--all", "--no-cache", "--verify", "--json", tmp_path / "r.json"
    )
    assert done.returncode == 0
    assert (
        "src/shop/tax.py:2  relational survived  ID\n"
        "  -     return price * 2 if price > 100 else 0\n"
        "  +     return price * 2 if price >= 100 else 0\n"
        "  Tests that ran it: tests/test_tax.py::test_tax\n"
    ) in re.sub("[0-9a-f]{16}", "ID", done.stdout)
    assert "Verified 9 verdicts the slow way: 0 wrong." in done.stdout
    assert "Testing mutants" in done.stderr or "Verifying" in done.stderr
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["version"] == 1
    assert report["scores"] == {"test_strength": pytest.approx(500 / 9), "model_test_strength": None}
    assert all(set(FIELDS.split()) <= finding.keys() for finding in report["findings"])


@pytest.mark.parametrize(("threshold", "status"), [("55", 0), ("56", 1)])
def test_fail_under(sample, threshold, status):
    assert sample("installed_package").command("--all", "--fail-under", threshold).returncode == status


def test_what_the_budget_leaves_out_is_skipped_and_not_scored(sample):
    report = json.loads(sample("installed_package").command("--all", "--budget", "0", "--json", "-").stdout)
    assert {finding["status"] for finding in report["findings"]} == {"skipped"}
    assert report["scores"]["test_strength"] is None


def test_a_change_without_code_has_no_score(sample):
    done = sample("installed_package").commit().write("README", "text").command("--fail-under", "90")
    assert done.returncode == 0
    assert "Nothing to mutate in the changes since main" in done.stdout


def test_source_stays_text_on_the_terminal(sample):
    project = sample().write("lib.py", "A = 1  # [red]\x1b[2J[/red]\n")
    done = project.write("test_lib.py", "import lib\ndef test(): assert lib.A\n").command("--all")
    assert "A = 2  # [red]\N{REPLACEMENT CHARACTER}[2J[/red]" in done.stdout


def assert_refused(done, status, cause, next_step):
    error, _, advice = done.stderr.partition("Next: ")
    assert done.returncode == status
    assert cause in error
    assert next_step in advice
    assert "Traceback" not in done.stderr
    assert done.stdout == ""


def test_a_missing_ref(sample):
    assert_refused(sample("installed_package").commit().command("--base", "mian"), 2, "'mian'", "git fetch")


def test_a_ref_is_never_read_as_an_option(sample):
    assert_refused(sample("installed_package").commit().command("--base=--all"), 2, "'--all'", "spelling")


def test_a_folder_that_is_no_repository(sample):
    assert_refused(sample("installed_package").command("--base", "main"), 2, "not a git repository", "--all")


def test_an_interpreter_without_pytest(sample, bare_python):
    done = sample("installed_package").command("--all", "--python", bare_python)
    assert_refused(done, 3, "pytest is not installed", "pip install pytest")


@pytest.mark.parametrize(
    ("options", "status", "cause", "next_step"),
    [
        (["--python", "/no/python"], 2, "no Python interpreter", "interpreter"),
        (["--python", "true"], 3, "cannot run", "--python"),
        (["--base", "main"], 2, "exclude each other", "one of them"),
        (["--analysis", "magic"], 2, "no analysis 'magic'", "code, model"),
        (["--analysis", "model"], 2, "No declared model", "tool.mutweb.models"),
        (["--json", "/no/folder/r.json"], 2, "cannot be written", "folder"),
    ],
)
def test_bad_options(sample, options, status, cause, next_step):
    assert_refused(sample("installed_package").command("--all", *options), status, cause, next_step)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (b"[tool.mutweb", "not valid UTF-8 TOML"),
        ("[tool.mutweb]".encode("utf-16"), "not valid UTF-8 TOML"),
        (b"[tool.mutweb]\nexlude = []", "did you mean exclude?"),
        (b"[tool.mutweb]\npaths = 3", "tool.mutweb.paths"),
        (b"[tool.mutweb]\npaths = ['scr']", "matches no Python file"),
        (b"[tool.mutweb.models.m]\nload = 'net.load'", "module:function"),
        (b"[tool.mutweb.models.m]\ntask = 'ranking'", "'classification' or 'regression'"),
    ],
)
def test_bad_settings(sample, settings, cause):
    assert_refused(
        sample("installed_package").write("pyproject.toml", settings).command("--all"), 2, cause, "Correct"
    )


@pytest.mark.parametrize(
    ("path", "content", "cause", "next_step"),
    [
        ("tests/test_tax.py", "import absent_library", "No module named 'absent_library'", "-m pytest"),
        ("conftest.py", "raise RuntimeError('no database')", "no database", "-m pytest"),
        ("pytest.ini", "[pytest]\naddopts = --no-such-option", "--no-such-option", "-m pytest"),
        ("tests/test_tax.py", "def test(): assert False", "No test passes", "Make the suite pass"),
        ("tests/test_tax.py", "", "found no tests", "pytest_args"),
    ],
)
def test_a_suite_that_cannot_run(sample, path, content, cause, next_step):
    assert_refused(sample("installed_package").write(path, content).command("--all"), 3, cause, next_step)


def test_a_project_with_a_model_and_no_tests_is_told_how_to_go_on(sample):
    project, advice = sample("classifier"), 'exclude = ["*.py"]'
    options = ("--all", "--analysis", "code", "--analysis", "model")
    assert_refused(project.command(*options), 3, "found no tests", advice)
    settings = (project.folder / "pyproject.toml").read_text()
    done = project.write("pyproject.toml", f"[tool.mutweb]\n{advice}\n{settings}").command(*options)
    assert done.returncode == 0, done.stderr


def test_with_a_sandbox_a_mutant_cannot_overwrite_what_a_check_protected(sample, tmp_path):
    precious = tmp_path / "precious"
    code = (
        "def clear(path):\n    if path.name == 'precious':\n        return False\n    path.write_text('')\n"
    )
    test = (
        "from pathlib import Path\nfrom clearing import clear\n"
        f"def test_spared(): assert clear(Path({str(precious)!r})) is False\n"
    )
    project = sample(None).write("clearing.py", code).write("test_clearing.py", test)
    verdicts = []
    for options, left in ((["--sandbox"], "kept"), ([], "")):
        precious.write_text("kept")
        done = project.command("--all", "--no-cache", "--json", "-", *options)
        verdicts.append({each["id"]: each["status"] for each in json.loads(done.stdout)["findings"]})
        assert precious.read_text() == left
    assert verdicts[0] == verdicts[1] and "killed" in verdicts[0].values()


def test_a_sandbox_that_is_asked_for_and_missing(sample):
    project = sample("installed_package")
    project.environment["MUTWEB_SANDBOX"] = "off"
    assert_refused(project.command("--all", "--sandbox"), 3, "MUTWEB_SANDBOX is off", "mutweb doctor")


def test_a_sandbox_shows_the_import_path_and_the_folders_that_are_named(sample, tmp_path):
    for name in ("lib/helper.py", "weights/file"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("ONE = 1\n")
    test = "import helper, one\ndef test():\n    assert one.get() == helper.ONE\n"
    test += f"    open('{tmp_path}/weights/file').close()\n"
    project = sample(None).write("one.py", "def get():\n    return 1\n").write("test_one.py", test)
    shown = {"PYTHONPATH": "../lib", "MUTWEB_SANDBOX_READ": f"{tmp_path}/weights"}
    done = project.mutweb("run", "--all", "--sandbox", "--json", "-", **shown)
    assert {each["status"] for each in json.loads(done.stdout)["findings"]} == {"killed"}
