"""Runs the steps of a build: with the network, and with one folder to write to."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from uv import find_uv_bin

from mutweb_engine.environments.indexes import Indexes
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.request import OnProgress, Progress
from mutweb_engine.sandbox import Sandbox, start
from mutweb_engine.sandbox.policy import Network
from mutweb_engine.sandbox.process import Launch, tail

UV = find_uv_bin()
#: uv's cache, in the folder being built. Any build code can write to it, so it goes when the build ends.
UV_CACHE = "uv-cache"

_REPORT_EVERY_SECONDS = 0.2
_MAX_OUTPUT_BYTES = 10_000
_UV_SETTINGS = {
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_NO_PROGRESS": "1",
    "UV_COMPILE_BYTECODE": "1",
    "NO_COLOR": "1",
}
_ADVICE = "Read the output. If the project is set up in another way, give `install_command` in [tool.mutweb]."


class BuildFailed(CouldNotMeasure):
    pass


def runner_script(name: str) -> Path:
    spec = find_spec("mutweb_runner")
    assert spec and spec.origin
    return Path(spec.origin).with_name(name)


@dataclass(frozen=True)
class Builder:
    #: None builds with this process's rights.
    sandbox: Sandbox | None
    #: The variables that tested code may see.
    variables: Mapping[str, str]
    #: The worker's own, which hold its index settings and their passwords.
    configuration: Mapping[str, str] = field(repr=False)
    on_progress: OnProgress

    def reading(self, *paths: Path) -> "Builder":
        return replace(self, sandbox=self.sandbox and self.sandbox.reading(*paths))

    def setting(self, variables: Mapping[str, str]) -> "Builder":
        """A PATH comes before the present one, as it does for tests."""
        path = filter(None, [variables.get("PATH"), self.variables.get("PATH", os.defpath)])
        return replace(self, variables={**self.variables, **variables, "PATH": os.pathsep.join(path)})

    def inside(self, venv: Path) -> "Builder":
        names = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON")
        return self.setting({"PATH": str(venv / "bin"), **dict.fromkeys(names, str(venv))})

    def sandbox_for_tests(self, online: bool, gpu: bool = False) -> Sandbox | None:
        if self.sandbox is None:
            return None
        network = None
        if online:
            network = self.sandbox.network or Network()
            network = replace(network, allowed=(*network.allowed, *Indexes.of(self.configuration).urls))
        return replace(self.sandbox, network=network, gpu=gpu)

    @property
    def origins(self) -> list[str]:
        """Where packages come from. A part of every key."""
        indexes = Indexes.of(self.configuration)
        return [*indexes.urls, *map(str, indexes.paths), *(relay.origin for relay in indexes.relays)]

    def run(
        self,
        stage: str,
        command: Sequence[str | Path],
        content: Path,
        folder: str = "",
        advice: str = _ADVICE,
    ) -> None:
        """`content` is all that the command can change, and `folder` is where in it the command starts."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory(prefix="mutweb-tools-") as tools:
            # Alone in a folder, so that a command can name uv without finding the worker's other programs.
            Path(tools, "uv").symlink_to(UV)
            sandbox, environment = self._setting_for(content, Path(tools))
            process = start(
                Launch(list(map(str, command)), content / folder, environment, output, output), sandbox
            )
            try:
                status = None
                while status is None:
                    self.on_progress(Progress(stage))
                    status = process.wait(_REPORT_EVERY_SECONDS)
            finally:
                process.kill()
            said = tail(output, _MAX_OUTPUT_BYTES).replace(f"{content}/", "")
        if process.excess:
            raise BuildFailed(
                f"{stage} was stopped: {process.excess}.", "Ask an administrator to raise it.", said
            )
        if status and process.refused:
            raise BuildFailed(
                f"{stage} failed: a sandbox reaches no private address, such as {process.refused[0]}.",
                "If that is a package index, ask an administrator to add it to the worker's UV_INDEX.",
                said,
            )
        if status:
            raise BuildFailed(f"{stage} failed.", advice, said)

    def _setting_for(self, content: Path, tools: Path) -> tuple[Sandbox | None, dict[str, str]]:
        indexes = Indexes.of(self.configuration)
        path = os.pathsep.join([self.variables.get("PATH", os.defpath), str(tools)])
        environment = {**indexes.variables, **_UV_SETTINGS, **self.variables, "PATH": path}
        environment |= {
            "UV_CACHE_DIR": str(content / UV_CACHE),
            "UV_TOOL_DIR": str(content / UV_CACHE / "tools"),
        }
        if self.sandbox is None:
            return None, indexes.without_relays(environment)
        given = self.sandbox.network or Network()
        network = Network(
            (*given.allowed, *indexes.urls), given.denied, tuple(indexes.relays), indexes.certificates
        )
        sandbox = replace(self.sandbox, network=network, gpu=False).reading(Path(UV), tools, *indexes.paths)
        return sandbox.writing(content), environment | {"TMPDIR": "/tmp"}
