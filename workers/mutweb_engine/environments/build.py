"""From a commit to the environment that its tests run in.

Whatever comes of running the repository's own code is kept for that one commit, and for no other.
"""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mutweb_contract.report import Note
from mutweb_engine.environments import pythons, tree
from mutweb_engine.environments.builder import UV, UV_CACHE, Builder, BuildFailed
from mutweb_engine.environments.cache import Cache, key_of
from mutweb_engine.environments.declarations import chosen
from mutweb_engine.environments.dependencies import INSTALLED, VENV, add_pytest, create_venv, dependencies
from mutweb_engine.environments.hub import hub_cache
from mutweb_engine.environments.packages import Package, outside_requirements
from mutweb_engine.environments.recipe import Recipe
from mutweb_engine.environments.tree import TREE
from mutweb_engine.interpreter import Interpreter, inspect_interpreter
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.sandbox import files

_DESCRIPTION = "packages.json"
_MAX_DESCRIPTION_BYTES = 1_000_000
_PACKAGES = TypeAdapter(dict[str, Package])


@dataclass
class Environment:
    python: str
    readable: list[Path]
    built: Path | None = None
    from_scratch: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def applied_to(self, request: RunRequest) -> RunRequest:
        return replace(
            request,
            python=self.python,
            built=self.built,
            built_environment=self.from_scratch,
            environment={
                **(os.environ if request.environment is None else request.environment),
                **self.variables,
            },
            sandbox=request.sandbox and request.sandbox.reading(*self.readable),
        )


@dataclass
class Build:
    project: Project
    #: Names the files in the project's folder, as a commit's id does.
    revision: str
    builder: Builder
    cache: Cache
    #: Where a link in the built files may lead, besides among them.
    allowed: Callable[[Path], bool] = lambda place: False
    hub_token: str = field(default="", repr=False)

    def around(self, executable: str) -> Environment:
        """For an interpreter that already has what the project needs. Only weights and data are fetched."""
        python = inspect_interpreter(executable, self.builder.variables)
        environment = self._begin(python)
        if self.project.settings.prepare_command:
            builder = self._for_project(environment).setting({"PATH": os.path.dirname(python.executable)})
            self._per_commit(
                environment, python, lambda content: self._prepare(builder, content, environment)
            )
        return environment

    def from_scratch(self) -> Environment:
        settings, wish = self.project.settings, pythons.Wish.of(self.project.directory)
        python = inspect_interpreter(
            pythons.choose(wish, self.builder.configuration), self.builder.variables, bare=True
        )
        environment = self._begin(python)
        if wish.pinned and not python.version.startswith(f"{wish}."):
            message = (
                f"It asks for Python {wish}, which cannot be used here, so the tests ran on {python.version}."
            )
            environment.notes.append(Note("environment", ".python-version", message))
        if settings.install_command:
            content = self._per_commit(
                environment, python, lambda made: self._as_told(environment, python, made)
            )
        else:
            content = self._as_declared(environment, python, Recipe.of(self.project.directory, settings))
        environment.python, environment.from_scratch = str(content / VENV / "bin/python"), True
        return environment

    def _begin(self, python: Interpreter) -> Environment:
        environment = Environment(python.executable, list(python.paths))
        if models := self.project.settings.hub_models:
            weights = hub_cache(self.builder, self.cache, models, self.hub_token)
            environment.readable.append(weights)
            environment.variables["HF_HUB_CACHE"] = str(weights)
        if self.builder.sandbox and not self.project.settings.network:
            # Or the hub's client would spend its retries before it looks in the cache.
            environment.variables["HF_HUB_OFFLINE"] = "1"
        return environment

    def _as_told(self, environment: Environment, python: Interpreter, content: Path) -> None:
        builder = create_venv(self._for_project(environment), python, content)
        builder.run("Making the environment", [UV, "pip", "install", "--no-config", "pip"], content)
        command = ["sh", "-ec", self.project.settings.install_command]
        builder.run(
            "The install command",
            command,
            content,
            self._folder,
            "Correct `install_command` in [tool.mutweb].",
        )
        add_pytest(builder, content, [])
        self._ask(builder, content, "graft")
        self._prepare(builder, content, environment)

    def _as_declared(self, environment: Environment, python: Interpreter, recipe: Recipe) -> Path:
        def shared(installed: dict[str, Package]) -> Path:
            builder = self.builder.reading(*python.paths).setting(self.project.settings.env)
            found = dependencies(builder, self.cache, python, recipe, self._needed(recipe, installed, python))
            environment.readable.append(found)
            return found

        def make(content: Path) -> None:
            builder = create_venv(self._for_project(environment), python, content)
            self._install_own(builder, content, recipe)
            base = shared(_installed(content))
            self._ask(builder.reading(base), content, "chain", base / VENV)
            self._prepare(builder.reading(base), content, environment)

        if not (recipe.local or self.project.settings.prepare_command):
            return shared({})
        content = self._per_commit(environment, python, make)
        installed = _installed(content)
        # Again, since the shared part may have been evicted alone.
        shared(installed)
        if "." in recipe.local and "." not in installed and recipe.packaged_by:
            message = "The project does not install as a package, so its tests ran on its source alone."
            environment.notes.append(Note("environment", recipe.packaged_by, message))
        return content

    def _install_own(self, builder: Builder, content: Path, recipe: Recipe) -> None:
        for path in recipe.local:
            target = os.path.normpath(content / self._folder / path)
            editable = (
                ["--editable"] if recipe.editable and not path.endswith((".whl", ".gz", ".zip")) else []
            )
            # Many an application has a [project] table and was never meant to be a package.
            with contextlib.suppress(*([] if recipe.must_build or path != "." else [BuildFailed])):
                options = ["--no-deps", "--no-sources", *recipe.uv_options, *editable]
                builder.run(
                    "Building the project", [UV, "pip", "install", *options, target], content, self._folder
                )
        self._ask(builder, content, "graft")
        self._ask(builder, content, "describe", content / _DESCRIPTION)

    def _needed(self, recipe: Recipe, installed: dict[str, Package], python: Interpreter) -> list[str]:
        if recipe.lock:
            return []
        packages, wanted = {".": recipe.package} | installed, list(recipe.wanted)
        for path, package in packages.items():
            extras = list(recipe.local.get(path, []))
            if path == ".":
                # Those of setup.py are known only now.
                extras += (
                    recipe.extras
                    if recipe.package.extras
                    else chosen(self.project.settings.extras, package.extras)
                )
            wanted.append(f"{package.name}[{','.join(extras)}]")
        return outside_requirements(wanted, packages.values(), python.version)

    def _prepare(self, builder: Builder, content: Path, environment: Environment) -> None:
        if command := self.project.settings.prepare_command:
            downloads = _downloads(content) | environment.variables
            downloads.pop("HF_HUB_OFFLINE", None)
            advice = "Correct `prepare_command` in [tool.mutweb]."
            builder.setting(downloads).run(
                "The prepare command", ["sh", "-ec", command], content, self._folder, advice
            )

    def _per_commit(
        self, environment: Environment, python: Interpreter, steps: Callable[[Path], None]
    ) -> Path:
        def make(content: Path) -> None:
            tree.lay_out(self.project.root, content, self.builder.on_progress)
            steps(content)
            files.discard(content / UV_CACHE)
            tree.settle(self.project.root, content, self.allowed, self.builder.on_progress)

        inputs = self.project.settings, self._folder, python, sorted(self.builder.variables.items())
        content = self.cache.made(key_of("commit", self.revision, inputs, self.builder.origins), make)
        environment.readable.append(content)
        environment.built = content / TREE
        if self.project.settings.prepare_command:
            environment.variables = _downloads(content) | environment.variables
        return content

    def _for_project(self, environment: Environment) -> Builder:
        return self.builder.reading(*environment.readable).setting(self.project.settings.env)

    def _ask(self, builder: Builder, content: Path, *arguments: str | Path) -> None:
        command = [content / VENV / "bin/python", "-I", INSTALLED, *arguments]
        builder.run("Finishing the environment", command, content, self._folder)

    @property
    def _folder(self) -> str:
        return str(TREE / self.project.subfolder)


def is_called_for(project: Project) -> bool:
    """Whether the project names anything to install, or another Python than mutweb's own."""
    return bool(
        project.settings.install_command
        or Recipe.of(project.directory, project.settings).sources
        or not pythons.Wish.of(project.directory).is_met_by(pythons.own_version())
    )


def _downloads(content: Path) -> dict[str, str]:
    return {"HF_HUB_CACHE": str(content / "hub"), "TORCH_HOME": str(content / "torch")}


def _installed(content: Path) -> dict[str, Package]:
    try:
        return _PACKAGES.validate_json(files.read(content, _DESCRIPTION, _MAX_DESCRIPTION_BYTES))
    except ValidationError:
        raise BuildFailed(
            "The project's build left metadata that cannot be read.", "Mend its packaging."
        ) from None
