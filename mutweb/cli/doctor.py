"""`mutweb doctor`: whether a project will work, and what to change."""

import os
import signal
import sys
from pathlib import Path

import click

from mutweb_engine.errors import MutwebError, UsageError

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@click.argument("directory", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@click.option(
    "--python", metavar="EXE", help="The project's interpreter. [default: as for `run`, or a built one]"
)
@click.option(
    "--build", "rebuild", is_flag=True, help="Build an environment as the service does, though DIR has one."
)
def doctor(directory: Path, python: str | None, rebuild: bool) -> None:
    """Try a project step by step, and say what to change."""
    # Imported here so that the other commands start at once.
    import platformdirs
    from rich.console import Console

    from mutweb.render import terminal
    from mutweb_engine.doctor import Doctor
    from mutweb_engine.environments.builder import Builder
    from mutweb_engine.environments.cache import Cache, key_of
    from mutweb_engine.request import Progress, RunRequest
    from mutweb_worker import confinement
    from mutweb_worker.environment import for_tested_code

    console = Console(soft_wrap=True)
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        if python and rebuild:
            raise UsageError("--python and --build exclude each other.", "Give one of them.")
        policy, obstacle = confinement.policy(), confinement.obstacle()
        folder = Path(
            os.environ.get("MUTWEB_CACHE_DIR") or platformdirs.user_cache_path("mutweb") / "environments"
        )
        with console.status("Checking") as status:

            def on_progress(progress: Progress) -> None:
                status.update(terminal.plain(progress.stage))

            builder = Builder(
                None if obstacle else policy, for_tested_code(os.environ), os.environ, on_progress
            )
            with Cache(
                folder, key_of("folder", directory.resolve()), policy.limits.cache_mb, on_progress
            ) as cache:
                for check in Doctor(
                    RunRequest(directory, python=python), builder, obstacle, cache, rebuild
                ).examine():
                    status.update("Checking")
                    outcome = terminal.plain(f"{check.outcome:8}", _COLOURS[check.outcome])
                    console.print(outcome + terminal.plain(f"{check.step:12} {check.said}", "default"))
                    if check.error:
                        raise check.error
                    if check.advice:
                        console.print(terminal.plain(f"{'':21}{check.advice}"))
    except MutwebError as error:
        terminal.show_error(error)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
