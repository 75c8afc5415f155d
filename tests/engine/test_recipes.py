"""What mutweb makes of the files in which a project says what it needs."""

import os

import pytest
from packaging.version import Version

from mutweb_engine.environments import pythons
from mutweb_engine.environments.indexes import Indexes
from mutweb_engine.environments.packages import outside_requirements
from mutweb_engine.environments.recipe import Recipe
from mutweb_engine.errors import CouldNotMeasure, UsageError
from mutweb_engine.settings import Settings, governing, parse_settings

PYPROJECT = """
[project]
name = "Shop"
dependencies = ["click>=8", "tomli; python_version < '3.11'"]
[project.optional-dependencies]
test = ["shop[cli]", "mock; python_version < '3.10' or os_name == 'posix'"]
test-gpu = ["cupy"]
cli = ["rich"]
dev = ["ruff"]
[dependency-groups]
tests = ["freezegun", {include-group = "base"}]
base = ["attrs", {include-group = "tests"}]
docs = ["sphinx"]
"""
POETRY = """
[tool.poetry]
name = "shop"
[tool.poetry.dependencies]
python = "^3.9"
click = "^8.1"
tiny = "^0.2.3"
near = {version = "~1.2", extras = ["fast"]}
old = [{version = "1.*", python = "<3.10"}, {version = ">=2 <3", python = "^3.10"}]
spare = {version = "*", optional = true}
sister = {path = "libs/sister"}
[tool.poetry.group.dev.dependencies]
mock = "*"
"""


def recipe_of(sample, files, **settings):
    project = sample()
    for name, text in files.items():
        project.write(name, text)
    return Recipe.of(project.folder, Settings(**settings))


def needed(recipe):
    own = f"{recipe.package.name}[{','.join(recipe.extras)}]"
    return outside_requirements([own, *recipe.wanted], [recipe.package], "3.12.1")


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (PYPROJECT, {}, ["attrs", "click>=8", "freezegun", "mock", "rich"]),
        (PYPROJECT, {"extras": ["dev", "gone"], "groups": "docs"}, ["click>=8", "ruff", "sphinx"]),
        (POETRY, {}, ["click<9,>=8.1", "mock", "near[fast]<1.3,>=1.2", "old<3,>=2", "tiny<0.3,>=0.2.3"]),
        ("project = 3\ntool.uv.sources = []\ndependency-groups.test = 'x'", {}, []),
    ],
)
def test_the_dependencies_of_the_tests(sample, text, settings, expected):
    assert needed(recipe_of(sample, {"pyproject.toml": text}, **settings)) == expected


@pytest.mark.parametrize(
    ("present", "taken"),
    [
        (
            "requirements.txt requirements-dev.txt requirements-docs.txt",
            "requirements.txt requirements-dev.txt",
        ),
        (
            "requirements.txt requirements_dev.txt test-requirements.txt",
            "requirements.txt test-requirements.txt",
        ),
        (
            "requirements/base.txt requirements/local.txt requirements/prod.txt",
            "requirements/base.txt requirements/local.txt",
        ),
        (
            "requirements-cpu.txt requirements-gpu.txt tests/requirements.txt",
            "requirements-cpu.txt tests/requirements.txt",
        ),
        ("requirements-docs.txt", ""),
    ],
)
def test_which_requirements_files_count(sample, present, taken):
    assert recipe_of(sample, dict.fromkeys(present.split(), "")).requirement_files == taken.split()


def test_the_repositorys_own_code_is_kept_out_of_the_shared_build(sample):
    local = "-e .[test,cli]  # us\r\n./libs/one\n--editable=libs/two\n-e file:.#egg=shop\n"
    remote = "-e git+https://h.invalid/r#egg=r\nx @ https://h.invalid/x.whl\nsix==1 \\\n --hash=sha256:00\n"
    recipe = recipe_of(sample, {"requirements.txt": "\ufeff" + local + remote})
    assert recipe.local == {".": ["test", "cli"], "libs/one": [], "libs/two": []}
    assert recipe.inputs["requirements.txt"].decode().split() == remote[3:].replace("\\", "").split()


@pytest.mark.parametrize("line", ["-r ../outside.txt", "-c {}/outside.txt", "-r missing.txt"])
def test_an_include_stays_in_the_project(sample, tmp_path, line):
    (tmp_path / "outside.txt").write_text("six")
    with pytest.raises(UsageError, match="not a file of the project"):
        recipe_of(sample, {"requirements.txt": line.format(tmp_path)})


@pytest.mark.parametrize(
    ("last", "plugins"),
    [
        ("--cov=shop", ["pytest-cov"]),
        ("-n auto --timeout=30", ["pytest-timeout", "pytest-xdist"]),
        ("-q --no-header --ignore=a-n", []),
    ],
)
def test_a_plugin_that_addopts_presumes_is_added(sample, last, plugins):
    settings = "[pytest]\naddopts =\n" + "    -ra\n" * 50 + f"    {last}\n[testenv]\ncommands = pytest --cov"
    assert recipe_of(sample, {"tox.ini": settings}).plugins == plugins


@pytest.mark.parametrize(
    ("arguments", "must_build"),
    [("", False), ("install_requires=['six']", True), ("ext_modules=modules", True)],
)
def test_only_a_setup_py_that_compiles_or_names_dependencies_must_build(sample, arguments, must_build):
    recipe = recipe_of(sample, {"setup.py": f"setup({arguments})"})
    assert (recipe.must_build, recipe.local, recipe.packaged_by) == (must_build, {".": []}, "setup.py")


def test_a_bad_dependency_is_quoted(sample):
    with pytest.raises(UsageError, match="'click 8'"):
        needed(recipe_of(sample, {"pyproject.toml": '[project]\ndependencies = ["click 8"]'}))


@pytest.mark.parametrize(
    ("name", "text", "met"),
    [
        (".python-version", "# ours\r\n3.12.4\r\n", ["3.12"]),
        (".python-version", "/somewhere/python", ["3.9", "3.12", "3.13"]),
        ("pyproject.toml", 'project.requires-python = ">=3.6.*, <3.13"', ["3.9", "3.12"]),
        ("pyproject.toml", 'tool.poetry.dependencies.python = "~3.9 || ^3.13"', ["3.9", "3.13"]),
        ("setup.cfg", "[options]\npython_requires = >=3.10", ["3.12", "3.13"]),
        ("setup.py", "setup(name='x', python_requires='>=3.13', zip_safe=False)", ["3.13"]),
    ],
)
def test_the_python_that_a_project_asks_for(sample, name, text, met):
    wish = pythons.Wish.of(sample().write(name, text).folder)
    assert [one for one in ("3.8", "3.9", "3.12", "3.13") if wish.is_met_by(Version(f"{one}.1"))] == met


def test_a_python_that_is_not_here(sample):
    wish = pythons.Wish.of(sample().write("pyproject.toml", 'project.requires-python = ">=4"').folder)
    with pytest.raises(CouldNotMeasure, match="asks for Python >=4"):
        pythons.choose(wish, os.environ)


def test_pips_settings_become_uvs_and_no_password_is_left_in_them():
    indexes = Indexes.of(
        {
            "PIP_INDEX_URL": "https://me:s3%2Fcret@one.invalid/simple",
            "UV_INDEX": "in-house=https://two.invalid/simple",
            "UV_INDEX_IN_HOUSE_PASSWORD": "s3cret",
            "PIP_FIND_LINKS": "/wheels file:///more",
            "HF_HUB_ETAG_TIMEOUT": "9",
            "HF_HUB_TOKEN": "s3cret",
        }
    )
    assert indexes.variables == {
        "UV_DEFAULT_INDEX": "http://index-0.invalid/simple",
        "PIP_INDEX_URL": "http://index-0.invalid/simple",
        "UV_INDEX": "in-house=http://index-1.invalid/simple",
        "UV_FIND_LINKS": "/wheels,file:///more",
        "PIP_FIND_LINKS": "/wheels file:///more",
        "HF_HUB_ETAG_TIMEOUT": "9",
    }
    assert list(map(str, indexes.paths)) == ["/wheels", "/more"]
    assert (
        indexes.without_relays(indexes.variables)["PIP_INDEX_URL"]
        == "https://me:s3%2Fcret@one.invalid/simple"
    )


def test_a_change_may_add_a_model_but_not_alter_one():
    def declaring(**loaders):
        return Settings(models={name: {"load": load, "data": "net:data"} for name, load in loaders.items()})

    both = governing(declaring(old="net:base"), declaring(old="net:head", new="net:head"))
    assert both == declaring(old="net:base", new="net:head")


@pytest.mark.parametrize(
    "line", ['env."A B" = "1"', 'env.A = "\\u0000"', 'hub_models = "--help"', "network = 1"]
)
def test_a_bad_setting_is_named(line):
    with pytest.raises(UsageError, match=f"tool.mutweb.{line[:3]}"):
        parse_settings(f"[tool.mutweb]\n{line}".encode())
