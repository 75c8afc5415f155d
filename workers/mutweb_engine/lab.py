"""All that the analyses of one run share: the snapshot, the interpreter, the runners and the clock."""

import os
import shutil
import threading
import time
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from mutweb_engine import commands
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.interpreter import find_interpreter, import_path
from mutweb_engine.project import Project
from mutweb_engine.request import Progress, RunRequest
from mutweb_engine.runner import Runner
from mutweb_engine.workspace import Workspace, take_base_snapshot, take_snapshot

_STAGED_PACKAGES = ("mutweb_contract", "mutweb_runner")
_SITECUSTOMIZE = "from mutweb_runner import startup\n\nstartup.install()\n"
# One thread each keeps jobs from fighting over cores, and torch safe to fork.
# A fixed hash seed makes runs agree.
_DEFAULTS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}
# A server that a test starts is on the sandbox's own loopback, and not behind its proxy.
_OWN_LOOPBACK = dict.fromkeys(["no_proxy", "NO_PROXY"], "localhost,127.0.0.1,::1")
_DROPPED = ("MUTWEB_", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_", "COV_CORE_", "PYTHONDONTWRITEBYTECODE")


class Stopped(Exception):
    """The run was called off."""


class Lab:
    def __init__(self, request: RunRequest, project: Project, folder: Path) -> None:
        self.request = request
        self.project = project
        self.python = find_interpreter(request.python, project.directory)
        self.jobs = request.jobs or len(os.sched_getaffinity(0))
        self.progress = Progress("Copying the project")
        self.snapshot = folder / "snapshot" / (project.root.name or "project")
        #: What the snapshot is taken of, and where an editable install points.
        self.origin = request.built or project.root
        #: A folder in which tested code can leave a file for the engine to find.
        self.marks = folder / "marks"
        #: Folders of the copy that come before anything installed, from its root.
        self.import_roots = [project.subfolder]
        if (source := project.directory / "src").is_dir() and not (source / "__init__.py").exists():
            self.import_roots.insert(0, project.subfolder / "src")
        self.pytest_args = commands.pytest_arguments(project.settings)
        #: Environment variables that the project turned out to need.
        self.variables: dict[str, str] = {}
        self._folder = folder
        self._started = time.monotonic()
        self._runners: list[Runner] = []
        self._workspaces = 0
        self._stopped = False
        self._lock = threading.Lock()

    def set_up(self) -> None:
        take_snapshot(self.project, self.snapshot, scratch=self._folder, origin=self.origin)
        commands.stage(self.project.settings, self.snapshot / self.project.subfolder)
        self.marks.mkdir()
        # Staged apart from mutweb's own site-packages, which the project must not see.
        stage = self._folder / "stage"
        stage.mkdir()
        for package in _STAGED_PACKAGES:
            spec = find_spec(package)
            assert spec and spec.origin
            if self.request.sandbox:
                # A copy, so that another version of Python can keep its bytecode there.
                shutil.copytree(Path(spec.origin).parent, stage / package)
            else:
                (stage / package).symlink_to(Path(spec.origin).parent)
        (stage / "sitecustomize.py").write_text(_SITECUSTOMIZE)

    def is_named_in(self, text: str) -> bool:
        """Whether it holds a path that ends with the run."""
        return self._folder.name.casefold() in text.casefold()

    def out_of_time(self) -> bool:
        left = self.seconds_left()
        return left is not None and left < 0

    def seconds_left(self) -> float | None:
        budget = self.request.budget_seconds
        return None if budget is None else budget - (time.monotonic() - self._started)

    @cached_property
    def base_snapshot(self) -> Path:
        folder = self._folder / "base" / self.snapshot.name
        take_base_snapshot(self.project, self.snapshot, folder)
        return folder

    def start_runner(self, mode: str, on_base: bool = False) -> Runner:
        with self._lock:
            self._workspaces += 1
            number = self._workspaces
        workspace = Workspace(self.base_snapshot if on_base else self.snapshot, self._folder / str(number))
        environment = self._environment(workspace, number)
        if sandbox := self.request.sandbox:
            sandbox = sandbox.reading(self.snapshot, self.origin).writing(self._folder / "stage", self.marks)
        with self._lock:
            if self._stopped:
                raise Stopped
            try:
                runner = Runner(self.python, mode, workspace, self.project.subfolder, environment, sandbox)
            except OSError as error:
                raise CouldNotMeasure(
                    f"{self.python} cannot be started: {error.strerror}.",
                    "Name a working Python interpreter.",
                ) from error
            self._runners.append(runner)
        return runner

    def stop(self, hurried: bool = False) -> None:
        with self._lock:
            self._stopped = True
        for runner in self._runners:
            runner.hurried = hurried
            runner.hang_up()

    def close(self, patiently: bool) -> None:
        for runner in self._runners:
            runner.close(patiently)

    def _environment(self, workspace: Workspace, number: int) -> dict[str, str]:
        given = os.environ if self.request.environment is None else self.request.environment
        inherited = {name: value for name, value in given.items() if not name.startswith(_DROPPED)}
        paths = import_path(given)
        own, folder = self.project.settings.env, workspace.copy / self.project.subfolder
        paths[:0] = [str(folder / path) for path in own.get("PYTHONPATH", "").split(os.pathsep) if path]
        programs = [os.path.dirname(self.python), own.get("PATH"), given.get("PATH", os.defpath)]
        return (
            _DEFAULTS
            | (_OWN_LOOPBACK if self.request.sandbox and self.request.sandbox.network else {})
            | inherited
            | own
            | self.variables
            | {
                "PATH": os.pathsep.join(filter(None, programs)),
                "PYTHONPATH": os.pathsep.join([str(self._folder / "stage"), *paths]),
                "PWD": str(folder),
                "TMPDIR": str(workspace.temporary),
                "HYPOTHESIS_STORAGE_DIRECTORY": str(workspace.scratch / "hypothesis"),
                # pytest-django adds this to the name of the test database, so each job gets its own.
                "TOX_PARALLEL_ENV": f"mutweb{number}",
                "MUTWEB_ORIGINAL": str(self.origin),
                "MUTWEB_COPY": str(workspace.copy),
                "MUTWEB_IMPORT_ROOTS": os.pathsep.join(
                    str(workspace.copy / root) for root in self.import_roots
                ),
            }
        )
