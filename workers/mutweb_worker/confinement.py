"""This machine's sandbox, as its administrator's variables describe it."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import platformdirs

from mutweb import installation
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.interpreter import find_interpreter, import_path, inspect_interpreter
from mutweb_engine.project import Project
from mutweb_engine.request import RunRequest
from mutweb_engine.sandbox import Sandbox, confined
from mutweb_engine.sandbox.limits import Limits
from mutweb_engine.sandbox.policy import Network

# Variables that tested code is given, and that name files.
_NAMING_FILES = (
    "LD_LIBRARY_PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "TORCH_HOME",
    "CUDA_HOME",
)


def obstacle() -> str | None:
    return "MUTWEB_SANDBOX is off" if os.environ.get("MUTWEB_SANDBOX") == "off" else confined.obstacle()


def announcement() -> str:
    if why := obstacle():
        return f"Warning: {why}, so this worker has no sandbox. It runs only projects marked as trusted."
    return "Projects' code runs in a bubblewrap sandbox."


def cache_dir() -> Path:
    return Path(os.environ.get("MUTWEB_CACHE_DIR") or installation.data_dir() / "environments").absolute()


def shared_paths(environment: Mapping[str, str], name: str = "MUTWEB_SANDBOX_READ") -> list[Path]:
    return [Path(path) for path in environment.get(name, "").split(os.pathsep) if os.path.isabs(path)]


def is_shared(place: Path) -> bool:
    """Whether the administrator has opened a path to every project."""
    return any(place.is_relative_to(path) for path in shared_paths(os.environ)) and policy().shows(
        Path(os.path.realpath(place))
    )


def policy() -> Sandbox:
    """Its network is for the steps that get one."""
    database, broker = os.environ.get("DATABASE_URL", ""), os.environ.get("REDIS_URL", "")
    hidden = [
        installation.data_dir(),
        cache_dir(),
        platformdirs.user_cache_path("mutweb"),
        Path(tempfile.gettempdir()),
    ]
    # /usr is shown, and images keep applications and their settings in these.
    hidden += [Path("/usr/src"), Path("/usr/local/etc")]
    if database.startswith("sqlite:///"):
        hidden += [
            Path(database.removeprefix("sqlite:///") + ending).absolute() for ending in ("", "-wal", "-shm")
        ]
    readable = [
        path for name in (*_NAMING_FILES, "MUTWEB_SANDBOX_READ") for path in shared_paths(os.environ, name)
    ]
    allowed = os.environ.get("MUTWEB_SANDBOX_ALLOW", "").replace(",", " ").split()
    network = Network(tuple(allowed), (database, broker))
    return Sandbox(Limits.of(os.environ), tuple(readable), hidden=tuple(hidden), network=network)


def applied_to(request: RunRequest) -> RunRequest:
    """For a run in the user's own interpreter, with the user's own variables."""
    if why := obstacle():
        raise CouldNotMeasure(f"There is no sandbox: {why}.", "Run `mutweb doctor`, or leave out --sandbox.")
    project = Project.of(request)
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(import_path(os.environ))}
    python = inspect_interpreter(find_interpreter(request.python, project.directory), variables)
    sandbox = policy().reading(*python.paths)
    network = sandbox.network if project.settings.network else None
    return replace(request, python=python.executable, sandbox=replace(sandbox, network=network, gpu=True))
