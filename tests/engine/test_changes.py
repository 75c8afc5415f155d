"""Which files and lines a run takes."""

import pytest

from mutweb_engine.errors import UsageError
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest

LIB = "def f(a):\n    return a + 1\n\n\ndef g(a):\n    return (a\n        * 2)\n"


def changed(project, base="main", directory="."):
    found = Project.of(RunRequest(project.folder / directory, base))
    return {path: lines for path in found.sources() if (lines := found.changed_lines(path))}


def sources(project, **options):
    return Project.of(RunRequest(project.folder, **options)).sources()


@pytest.fixture
def branch(sample):
    project = sample().write("lib.py", LIB).write("old.py", "A = 1\nB = 2\n").commit()
    project.git("switch", "-c", "work")
    return project


def test_committed_uncommitted_and_new_files_count_from_the_merge_base(branch):
    branch.write("lib.py", LIB.replace("+ 1", "+ 2")).commit()
    branch.git("switch", "main")
    branch.write("old.py", "A = 5\nB = 2\n").commit()
    branch.git("switch", "work")
    branch.write("old.py", "A = 1\nB = 3\n").write("née [x] file.py", "C = 1")
    assert changed(branch) == {"lib.py": {2}, "old.py": {2}, "née [x] file.py": {1}}


@pytest.mark.parametrize("staged", [True, False])
def test_renames_deletions_and_binary_files_make_no_mutant(branch, staged):
    (branch.folder / "lib.py").rename(branch.folder / "moved.py")
    (branch.folder / "old.py").unlink()
    branch.write("image.png", b"\x89\0\1")
    assert changed(branch.commit() if staged else branch) == {}


def test_a_renamed_file_keeps_its_unchanged_lines(branch):
    (branch.folder / "lib.py").unlink()
    assert changed(branch.write("moved.py", LIB.replace("+ 1", "+ 2")).commit()) == {"moved.py": {2}}


def test_new_line_endings_are_no_change(branch):
    assert changed(branch.write("lib.py", LIB.replace("\n", "\r\n").replace("* 2", "* 3"))) == {"lib.py": {7}}


def test_the_comment_sits_on_the_changed_line_of_a_long_expression(branch):
    branch.write("lib.py", LIB.replace("* 2", "* 3")).write(
        "test_lib.py", "import lib\ndef test(): lib.g(1)\n"
    )
    findings = branch.run(base="main").report.findings
    assert {(finding.line, finding.comment_line) for finding in findings} == {(6, 7), (7, 7)}
    assert sum(finding.commented for finding in findings) == 1


def test_a_project_in_a_subfolder_has_paths_from_the_repositorys_root(sample):
    project = sample().write("app/lib.py", "").write("other/tool.py", "").commit()
    project.write("app/lib.py", LIB).write("other/tool.py", LIB)
    project.write("app/test_lib.py", "import lib\ndef test(): assert lib.f(1) == 2\n")
    project.folder /= "app"
    finding = project.run(base="main").find("return a - 1")
    assert (finding.path, finding.status) == ("app/lib.py", "killed")


def test_tests_tooling_and_environments_are_no_source(sample):
    project = sample()
    for path in [
        "pkg/a.py",
        "pkg/tests/h.py",
        "unittests/helpers.py",
        "pkg/integration_tests/helpers.py",
        "test_a.py",
        "conftest.py",
        "setup.py",
        "docs/conf.py",
        "env/pyvenv.cfg",
        "env/b.py",
    ]:
        project.write(path, "")
    assert sources(project) == ["pkg/a.py"]
    assert sources(project.write(".gitignore", "made.py").write("pkg/made.py", "").commit()) == ["pkg/a.py"]


def test_a_package_that_is_named_like_tests_is_source_when_the_settings_say_so(sample):
    project = (
        sample().write("unit_tests/a.py", "").write("pyproject.toml", '[tool.mutweb]\npaths = ["unit_tests"]')
    )
    assert sources(project) == ["unit_tests/a.py"]


@pytest.mark.parametrize(
    "settings",
    [
        '[tool.mutweb]\npaths = ["src"]\nexclude = ["**/gen_*.py"]\n',
        '\ufeff[tool.mutweb]\r\npaths = "./src/"\r\nexclude = "gen_*"\r\n',
        "[tool.mutweb]\nPaths = ['src\\pkg']\nmax-comments = 3\nexclude = ['src/pkg/gen_b.py']\n",
        '[tool.mutweb]\npaths = ["."]\nexclude = ["/tool.py", "gen_b.py"]\n',
    ],
)
def test_path_settings_as_people_write_them(sample, settings):
    project = sample().write("pyproject.toml", settings)
    for path in ("src/pkg/a.py", "src/pkg/gen_b.py", "tool.py"):
        project.write(path, "")
    assert sources(project) == ["src/pkg/a.py"]


def test_only_narrows(sample):
    project = sample().write("pkg/a.py", "").write("pkg2/b.py", "").write("c.py", "")
    assert sources(project, only=["pkg", str(project.folder / "c.py")]) == ["c.py", "pkg/a.py"]
    with pytest.raises(UsageError, match="nope"):
        sources(project, only=["nope"])


def test_the_work_tree_is_left_as_it_was(sample):
    project = sample("fixed_file").commit()
    project.write("ledger.py", (project.folder / "ledger.py").read_text().replace("1 > 0", "9 > 0"))
    project.environment["LEDGER"] = "ledger.txt"

    def listing():
        files = [path for path in project.folder.rglob("*") if path.is_file()]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    before = listing()
    assert project.run(base="main").report.findings
    assert listing() == before


def test_links_lead_into_the_copy_and_linked_data_is_not_copied(sample):
    project = sample("pytest_pythonpath").write("data/big.bin", "x")
    project.write("pyproject.toml", "[tool.mutweb]\nlink = ['data']\n")
    (project.folder / "alias").symlink_to(project.folder / "lib")
    project.write("pytest.ini", "[pytest]\npythonpath = alias\n")
    project.write(
        "test_data.py", "import os\ndef test(): assert os.path.islink('data') and os.listdir('data')\n"
    )
    assert project.run().status("return a - b") == "killed"
    assert not project.notes()
