"""The entry point, and the one place where bad input becomes exit status 2."""

import gc
import io
import sys
from typing import Any

import click

from refusal_core.cli import agreement, app, compare, demo, evaluate, gate, label, report, run
from refusal_core.cli.printing import printable
from refusal_core.errors import InputError

_OWN_OPTIONS = ("-h", "--help", "--version")


class Commands(click.Group):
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


for module in (app, demo, evaluate, compare, gate, label, agreement, report, run):
    cli.add_command(module.command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # What is loaded by now lives to the end, so the collector need not walk it again.
    gc.freeze()
    cli(prog_name="refusal-lab")
