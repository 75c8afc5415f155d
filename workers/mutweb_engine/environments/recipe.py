"""What a repository's files say about its environment. Nothing of the project's runs here."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from mutweb_engine.environments import poetry
from mutweb_engine.environments.declarations import at, chosen, content_of, for_tests, text_of, toml_of
from mutweb_engine.environments.packages import Package, under_extra
from mutweb_engine.environments.requirement_files import RequirementFiles
from mutweb_engine.settings import Settings

Lock = Literal["uv.lock", "poetry.lock"]

_LOCKS: tuple[Lock, ...] = ("uv.lock", "poetry.lock")
_COMPILING_BACKENDS = re.compile(
    r"maturin|meson|scikit.build|cmake|cython|pybind|nanobind|rust", re.IGNORECASE
)
_NEEDS_ITS_BUILD = re.compile(
    r"install[_-]requires|extras?[_-]require|ext_modules|extension|cffi|cmdclass", re.IGNORECASE
)
_PYTEST_SETTINGS = ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml")
_ADDOPTS = re.compile(r"^addopts\b(?:.*+\n[ \t])*+.*", re.MULTILINE)
_PLUGIN_OPTIONS = {
    "pytest-cov": re.compile(r"--cov"),
    "pytest-timeout": re.compile(r"--timeout\b"),
    "pytest-xdist": re.compile(r"(?<![\w-])(-n(\b|\d|auto)|--numprocesses|--dist\b)"),
}
_UV_SETTINGS = ("index", "index-url", "extra-index-url", "constraint-dependencies", "override-dependencies")


@dataclass
class Recipe:
    lock: Lock | None = None
    #: The only files that the build of the dependencies sees.
    inputs: dict[str, bytes] = field(default_factory=dict)
    requirement_files: list[str] = field(default_factory=list)
    #: Requirements besides the packages' own, and the [tool.uv] settings to resolve them with.
    wanted: list[str] = field(default_factory=list)
    uv_settings: dict[str, Any] = field(default_factory=dict)
    #: For those of uv's commands that read the project's own files.
    uv_options: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    #: The project as pyproject.toml describes it.
    package: Package = field(default_factory=lambda: Package("project"))
    #: Paths in the repository to install, each with the extras asked of it.
    local: dict[str, list[str]] = field(default_factory=dict)
    #: The file which says that the project is meant to be a package, if one does.
    packaged_by: str = ""
    #: The tests cannot do without the project's own build: it compiles, or names the dependencies.
    must_build: bool = False
    #: meson-python's editable installs rebuild at import, which a read-only folder does not allow.
    editable: bool = True
    #: pytest plugins that the project's settings presume.
    plugins: list[str] = field(default_factory=list)
    #: The files that all this came from. Empty when the project declares nothing to install.
    sources: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, directory: Path, settings: Settings) -> "Recipe":
        recipe, pyproject = cls(), toml_of(directory / "pyproject.toml")
        recipe.lock = next((name for name in _LOCKS if pyproject and (directory / name).is_file()), None)
        recipe._read_project(directory, pyproject, settings)
        if _wants_another_uv(toml_of(directory / "uv.toml") or at(pyproject, "tool.uv", dict)):
            recipe.uv_options.append("--no-config")
        if recipe.lock:
            recipe._read_lock(directory, recipe.lock, settings)
        else:
            recipe._read_uv_settings(directory, pyproject)
            found = RequirementFiles.of(directory)
            recipe.requirement_files = found.names
            recipe.inputs = {name: text.encode() for name, text in found.texts.items()}
            recipe.local |= found.local
            recipe.sources += found.names
        options = " ".join(
            found for name in _PYTEST_SETTINGS for found in _ADDOPTS.findall(text_of(directory / name))
        )
        recipe.plugins = [plugin for plugin, option in _PLUGIN_OPTIONS.items() if option.search(options)]
        return recipe

    def _read_project(self, directory: Path, pyproject: dict[str, Any], settings: Settings) -> None:
        optional = at(pyproject, "project.optional-dependencies", dict)
        poetry_extras = at(pyproject, "tool.poetry.extras", dict)
        standard_groups, poetry_groups = at(pyproject, "dependency-groups", dict), poetry.groups(pyproject)
        self.extras, self.groups = _selection(
            settings, [*optional, *poetry_extras], {*standard_groups, *poetry_groups}
        )

        main = at(pyproject, "tool.poetry.dependencies", dict)
        requires = list(map(str, at(pyproject, "project.dependencies", list)))
        named = frozenset(str(name) for extra in self.extras for name in _listed(poetry_extras, extra))
        requires = requires or poetry.requirements(main, named)
        requires += [under_extra(str(text), extra) for extra in optional for text in _listed(optional, extra)]
        name = at(pyproject, "project.name", str) or at(pyproject, "tool.poetry.name", str) or "project"
        self.package = Package(
            re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "project", requires, list(optional)
        )
        self.wanted = list(map(str, at(pyproject, "tool.uv.dev-dependencies", list)))
        for group in self.groups:
            self.wanted += [
                *_group(standard_groups, group, set()),
                *poetry.requirements(poetry_groups.get(group, {})),
            ]
        for table in [main, *(poetry_groups.get(group, {}) for group in self.groups)]:
            self.local |= {os.path.normpath(path): [] for path in poetry.local_paths(table)}

        setup = ["setup.py"] if (directory / "setup.py").is_file() else []
        setup += ["setup.cfg"] if "[options" in text_of(directory / "setup.cfg") else []
        backend = str(at(pyproject, "build-system", dict) or "")
        dynamic = "dependencies" in " ".join(map(str, at(pyproject, "project.dynamic", list))) and not main
        scripts = "\n".join(text_of(directory / name) for name in setup)
        self.must_build = bool(
            dynamic or _NEEDS_ITS_BUILD.search(scripts) or _COMPILING_BACKENDS.search(backend)
        )
        self.packaged_by = "pyproject.toml" if backend else next(iter(setup), "")
        self.editable = "meson" not in backend
        opted_out = False in (
            at(pyproject, "tool.uv", dict).get("package"),
            at(pyproject, "tool.poetry", dict).get("package-mode"),
        )
        if (self.must_build or setup or "project" in pyproject or main) and not opted_out:
            self.local["."] = []
        self.sources = ["pyproject.toml"] * bool(
            requires or self.wanted or dynamic or (backend and self.local)
        ) + setup

    def _read_lock(self, directory: Path, lock: Lock, settings: Settings) -> None:
        names = ["pyproject.toml", lock, *(["uv.toml"] if (directory / "uv.toml").is_file() else [])]
        self.inputs = {name: content_of(directory / name) for name in names}
        self.sources = [lock]
        locked = toml_of(directory / lock) if lock == "uv.lock" else {}
        members = set(map(str, at(locked, "manifest.members", list))) - {canonicalize_name(self.package.name)}
        for package in at(locked, "package", list):
            if at(package, "name", str) in members:
                extras, groups = _selection(
                    settings,
                    at(package, "optional-dependencies", dict),
                    at(package, "dev-dependencies", dict),
                )
                self.extras = sorted({*self.extras, *extras})
                self.groups = sorted({*self.groups, *groups})
            for kind in ("editable", "directory", "path"):
                if path := at(package, f"source.{kind}", str):
                    self.local.setdefault(os.path.normpath(path), [])

    def _read_uv_settings(self, directory: Path, pyproject: dict[str, Any]) -> None:
        table = at(pyproject, "tool.uv", dict)
        self.uv_settings = {name: table[name] for name in _UV_SETTINGS if name in table}
        for name, given in at(table, "sources", dict).items():
            if path := at(given, "path", str):
                self.local.setdefault(os.path.normpath(path), [])
            elif not re.search(r"'(workspace|extra|group)':", str(given)):
                self.uv_settings.setdefault("sources", {})[name] = given
        for pattern in map(str, at(table, "workspace.members", list)):
            if not (pattern.startswith("/") or ".." in pattern or "**" in pattern):
                members = directory.glob(f"{pattern}/pyproject.toml")
                self.local |= {str(member.parent.relative_to(directory)): [] for member in sorted(members)}


def _selection(
    settings: Settings, all_extras: Iterable[str], all_groups: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Where one kind has a name for tests, the other's name for development is not needed."""
    extras, groups = chosen(settings.extras, all_extras), chosen(settings.groups, all_groups)
    if settings.extras is None and for_tests([*extras, *groups]) == groups:
        return [], groups
    if settings.groups is None and for_tests([*extras, *groups]) == extras:
        return extras, []
    return extras, groups


def _wants_another_uv(settings: dict[str, Any]) -> bool:
    """uv refuses to start under such settings, and a worker has only the one."""
    wanted = at(settings, "required-version", str).strip()
    try:
        return version("uv") not in SpecifierSet(f"=={wanted}" if wanted[:1].isdigit() else wanted)
    except InvalidSpecifier:
        return True


def _listed(table: dict[str, Any], key: str) -> list[Any]:
    found = table.get(key)
    return found if isinstance(found, list) else []


def _group(groups: dict[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    for key in groups:
        if canonicalize_name(key) == canonicalize_name(name) and key not in seen:
            seen.add(key)
            for entry in _listed(groups, key):
                yield from (
                    [entry]
                    if isinstance(entry, str)
                    else _group(groups, at(entry, "include-group", str), seen)
                )
