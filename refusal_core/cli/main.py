"""The entry point, and the one place where bad input becomes exit status 2."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from refusal_core.cli.printing import printable
from refusal_core.errors import InputError

COMMANDS = ("app", "demo", "evaluate", "compare", "gate", "label", "agreement", "report", "run")
_OWN_OPTIONS = ("-h", "--help", "--version")


class Commands(click.Group):
    """Imports a command's module only when it is used, so that none slows another's start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__package__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in _OWN_OPTIONS):
            args = ["app", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(printable(f"Error: {error}"), err=True)
            ctx.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="refusal-lab")
def cli() -> None:
    """Measure over- and under-refusal, and tell whether two builds really differ.

    With no command, this opens the dashboard.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    cli(prog_name="refusal-lab")
