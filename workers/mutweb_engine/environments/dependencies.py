"""The part of an environment that commits share: everything that is not the repository's own code.

Its build sees only what its key is made of, so no commit can put in it what another would not.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from mutweb_engine.environments.builder import UV, UV_CACHE, Builder, runner_script
from mutweb_engine.environments.cache import Cache, key_of
from mutweb_engine.environments.recipe import Recipe
from mutweb_engine.interpreter import Interpreter
from mutweb_engine.sandbox import files

VENV = "venv"
INSTALLED = runner_script("installed.py")

_INPUTS = "inputs"
_STAGE = "Installing the dependencies"
_MAX_EXPORT_BYTES = 10_000_000
_LOCAL_EXPORT = re.compile(rb"^(-e |\S+ @ )file:.*\n", re.MULTILINE)


def dependencies(
    builder: Builder, cache: Cache, python: Interpreter, recipe: Recipe, needed: Sequence[str]
) -> Path:
    """`needed` counts only where there is no lock file."""
    inputs = recipe.inputs if recipe.lock else recipe.inputs | {"pyproject.toml": _pyproject(recipe, needed)}
    choices = recipe.requirement_files, recipe.extras, recipe.groups, recipe.plugins

    def make(content: Path) -> None:
        for name, text in inputs.items():
            (content / _INPUTS / name).parent.mkdir(parents=True, exist_ok=True)
            (content / _INPUTS / name).write_bytes(text)
        inside = create_venv(builder, python, content)
        if recipe.lock == "uv.lock":
            sync = [
                UV,
                "sync",
                "--frozen",
                "--all-packages",
                "--no-install-local",
                *recipe.uv_options,
                *_selection(recipe, "--extra", "--group"),
            ]
            inside.run(_STAGE, sync, content, _INPUTS)
        else:
            names = (
                [_export(builder, python, recipe, content)]
                if recipe.lock
                else ["pyproject.toml", *recipe.requirement_files]
            )
            inside.run(
                _STAGE,
                [UV, "pip", "install", *(f"--requirements={name}" for name in names)],
                content,
                _INPUTS,
            )
        add_pytest(inside, content, recipe.plugins)
        files.discard(content / UV_CACHE)

    variables = sorted(builder.variables.items())
    return cache.made(key_of("dependencies", inputs, choices, python, variables, builder.origins), make)


def create_venv(builder: Builder, python: Interpreter, content: Path) -> Builder:
    # Relocatable, so that its scripts run whichever Python they are put beside.
    command = [
        UV,
        "venv",
        "--relocatable",
        "--no-config",
        "--no-project",
        "--python",
        python.executable,
        VENV,
    ]
    builder.run("Making the environment", command, content)
    return builder.inside(content / VENV).reading(INSTALLED)


def add_pytest(builder: Builder, content: Path, plugins: Sequence[str]) -> None:
    """A version that is already there stays."""
    has_django = any(
        name.endswith("/site-packages/django") for name, _ in files.entries(content, "__pycache__")
    )
    wanted = ["pytest", *plugins, *(["pytest-django"] if has_django else [])]
    builder.run("Installing pytest", [UV, "pip", "install", "--no-config", *wanted], content)


def _selection(recipe: Recipe, extra: str, group: str) -> list[str]:
    return [*(f"{extra}={name}" for name in recipe.extras), *(f"{group}={name}" for name in recipe.groups)]


def _export(builder: Builder, python: Interpreter, recipe: Recipe, content: Path) -> str:
    tool = [
        UV,
        "tool",
        "run",
        "--no-config",
        "--python",
        python.executable,
        "--with=poetry-plugin-export",
        "poetry",
    ]
    export = ["export", "--without-hashes", "--output=../exported", *_selection(recipe, "--extras", "--with")]
    advice = "Read the output. `poetry lock` brings the file up to date."
    builder.setting({"UV_COMPILE_BYTECODE": "0"}).run(
        "Reading poetry.lock", [*tool, *export], content, _INPUTS, advice
    )
    locked = _LOCAL_EXPORT.sub(b"", files.read(content, "exported", _MAX_EXPORT_BYTES))
    files.remove(content, "locked.txt")
    with (content / "locked.txt").open("xb") as file:
        file.write(locked)
    return "../locked.txt"


def _pyproject(recipe: Recipe, needed: Sequence[str]) -> bytes:
    """Only what bears on the dependencies, so that a new version number or lint rule builds nothing."""
    project = {"name": "mutweb-dependencies", "version": "0", "dependencies": list(needed)}
    return f"project = {_toml(project)}\ntool.uv = {_toml(recipe.uv_settings)}\n".encode()


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
