"""`mutweb manage`: Django's own commands."""

import click

from mutweb.cli.startup import start_django


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as migrate or changepassword."""
    from django.core.management import execute_from_command_line

    start_django(data_dir=None)
    execute_from_command_line(["mutweb manage", *arguments])
