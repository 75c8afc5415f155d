"""Chooses, among the Pythons on this machine, the one that a project asks for."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from mutweb_engine.environments import poetry
from mutweb_engine.environments.builder import UV
from mutweb_engine.environments.declarations import at, text_of, toml_of
from mutweb_engine.errors import CouldNotMeasure, UsageError
from mutweb_engine.sandbox.policy import BASE_PYTHON

#: What the runner is tested on. A later one is taken when nothing else will do.
OLDEST, NEWEST = (3, 9), (3, 13)

_PIN = re.compile(r"^[ \t]*(?:c?python[-@]?)?3\.(\d{1,3})\b", re.MULTILINE)
_PYTHON_REQUIRES = re.compile(
    r"""^[^#\n]*?python[_-]requires\s*=\s*['"]?([<>=!~][<>=!~\d.*, ]+)""", re.MULTILINE | re.IGNORECASE
)
_LIST_SECONDS = 60


@dataclass(frozen=True)
class Wish:
    #: From .python-version. The patch level is not insisted on.
    pinned: tuple[int, int] | None
    #: Alternatives.
    ranges: list[SpecifierSet]

    @classmethod
    def of(cls, directory: Path) -> "Wish":
        pin = _PIN.search(text_of(directory / ".python-version"))
        pyproject = toml_of(directory / "pyproject.toml")
        legacy = _PYTHON_REQUIRES.search(
            text_of(directory / "setup.cfg") + "\n" + text_of(directory / "setup.py")
        )
        standard = at(pyproject, "project.requires-python", str) or (legacy[1] if legacy else "")
        texts = (
            [standard]
            if standard
            else poetry.specifiers(at(pyproject, "tool.poetry.dependencies.python", str))
        )
        try:
            # setuptools long accepted `>=3.6.*`.
            ranges = [SpecifierSet(re.sub(r"([<>]=?\s*[\d.]+)\.\*", r"\1", text)) for text in texts]
        except InvalidSpecifier as error:
            raise UsageError(
                f"The project's range of Python versions is wrong. {error}.", "Write it as in >=3.10."
            ) from None
        return cls((3, int(pin[1])) if pin else None, ranges)

    def allows(self, version: Version) -> bool:
        return version.release[:2] >= OLDEST and any(
            each.contains(version, prereleases=True) for each in self.ranges
        )

    def is_met_by(self, version: Version) -> bool:
        return self.allows(version) and self.pinned in (None, version.release[:2])

    def __str__(self) -> str:
        return "{}.{}".format(*self.pinned) if self.pinned else " or ".join(map(str, self.ranges))


def own_version() -> Version:
    return Version("{}.{}.{}".format(*sys.version_info))


def choose(wish: Wish, environment: Mapping[str, str]) -> str:
    """mutweb's own version if it will do, since the machine is known to suit that one; else the newest."""
    if wish.is_met_by(own_version()):
        return BASE_PYTHON
    installed = _installed(environment) | {own_version(): BASE_PYTHON}
    allowed = [version for version in installed if wish.allows(version)]
    if not allowed:
        raise CouldNotMeasure(
            f"The project asks for Python {' or '.join(map(str, wish.ranges))}. mutweb needs 3.9 or later, "
            f"and this machine has {', '.join(map(str, sorted(installed)))}.",
            "Install one that fits, as with `uv python install VERSION`, or widen the project's range.",
        )
    best = max(
        allowed, key=lambda one: (wish.is_met_by(one), one == own_version(), one.release[:2] <= NEWEST, one)
    )
    return installed[best]


def _installed(environment: Mapping[str, str]) -> dict[Version, str]:
    # pyenv's launchers answer only for the version that is selected.
    pyenv = Path(environment.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [
        each for each in environment.get("PATH", os.defpath).split(os.pathsep) if not each.endswith("/shims")
    ]
    path = os.pathsep.join([*folders, *map(str, sorted(pyenv.glob("versions/3.*/bin")))])
    command = [
        UV,
        "python",
        "list",
        "--only-installed",
        "--output-format=json",
        "--no-config",
        "--no-cache",
    ]
    listed = subprocess.run(
        command,
        env={**environment, "PATH": path},
        cwd="/",
        capture_output=True,
        timeout=_LIST_SECONDS,
        check=False,
    )
    return {
        Version(each["version"]): os.path.realpath(Path("/", each["path"]))
        for each in json.loads(listed.stdout or "[]")
        if (each["implementation"], each["variant"]) == ("cpython", "default")
    }
