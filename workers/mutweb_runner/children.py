"""Keeps our start-up hook in the processes that tests start, so that they too load the mutant."""

from __future__ import annotations

import functools
import os
import subprocess
from collections.abc import Mapping
from typing import Any

from mutweb_runner.startup import STAGE


def follow_children() -> None:
    start = subprocess.Popen.__init__
    ours = {name: value for name, value in os.environ.items() if name.startswith("MUTWEB_")}

    @functools.wraps(start)
    def start_followed(self: Any, args: Any, *positional: Any, **options: Any) -> None:
        given = options.get("env")
        environment = os.environ if given is None else given
        if isinstance(environment, Mapping):
            path = os.fspath(environment.get("PYTHONPATH", ""))
            if STAGE not in path.split(os.pathsep) or "MUTWEB_COPY" not in environment:
                path = os.pathsep.join(filter(None, [STAGE, path]))
                options["env"] = {**environment, **ours, "PYTHONPATH": path}
        start(self, _without_isolation(args), *positional, **options)

    subprocess.Popen.__init__ = start_followed  # type: ignore[method-assign]


def interpreter_flags(command: Any) -> list[str]:
    """The options that a Python command line starts with; none for any other command."""
    if not isinstance(command, (list, tuple)) or not command:
        return []
    flags: list[str] = []
    if os.path.basename(str(command[0])).startswith("python"):
        for argument in map(str, command[1:]):
            if not argument.startswith("-") or argument in ("-c", "-m"):
                break
            flags.append(argument)
    return flags


def _without_isolation(command: Any) -> Any:
    """-I and -E ignore PYTHONPATH, so the child would import the installed, unmutated code."""
    flags = interpreter_flags(command)
    if "-I" not in flags and "-E" not in flags:
        return command
    kept = ["-s" if flag == "-I" else flag for flag in flags if flag != "-E"]
    return [command[0], *kept, *command[len(flags) + 1 :]]
