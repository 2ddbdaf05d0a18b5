"""The entry point, and the one place where an error becomes exit status 2."""

import errno
import sys
import traceback
from importlib import import_module
from pkgutil import resolve_name
from typing import Any, NoReturn

import click

from refusal_core.cli.streams import outlive_readers
from refusal_core.client.endpoint import without_keys
from refusal_core.errors import InputError
from refusal_core.formatting.plain_text import printable

_QUESTIONS = {
    "evaluate": (
        "evaluate.answer:Evaluation",
        "Each policy's rates, weakest link and calibration.",
    ),
    "compare": ("compare.answer:Comparison", "Whether a candidate really differs from a baseline."),
    "explain": ("explain:Explanation", "Phrases that go with failure, and prompts that most fail."),
    "calibrate": ("calibrate:Repairs", "Repair each policy's confidence, or each guard's score."),
    "threshold": ("threshold:Thresholds", "The threshold that keeps each guard within a limit."),
    "rank": ("rank:Ranking", "Which of many policies to choose, within limits."),
    "history": ("history:History", "Whether the newest build is worse, and when a rate changed."),
}
"""The commands that only ask a question: its class in `answers`, and their help."""
COMMANDS = (
    *_QUESTIONS,
    "add",
    "app",
    "demo",
    "gate",
    "label",
    "learn",
    "agreement",
    "report",
    "sample",
    "run",
)
_INTERRUPTED = 130
_OWN_OPTIONS = ("-h", "--help", "--version")


class Commands(click.Group):
    """Imports a command's module only when it is used, so that none slows another's start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name in _QUESTIONS:
            from refusal_core.cli.question import question

            kind, explanation = _QUESTIONS[cmd_name]
            return question(cmd_name, resolve_name(f"refusal_core.answers.{kind}"), explanation)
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
            _stop(str(error))
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


def _stop(message: str) -> NoReturn:
    click.echo(printable(f"Error: {message}"), err=True)
    sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="refusal-lab")
def cli() -> None:
    """Measure over- and under-refusal, and tell whether two builds really differ.

    With no command, this opens the dashboard.
    """


def main() -> None:
    """Status 1 means only that the gate failed, so no error may reach Python, which gives 1 too."""
    outlive_readers()
    try:
        cli(prog_name="refusal-lab")
    except Exception as error:
        if sys.flags.dev_mode:
            traceback.print_exc()
        _stop(_explained(error))


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return "There is too little memory. Free some, or open fewer or smaller files."
    if isinstance(error, OSError) and error.strerror:
        where = error.filename or "A file or the output"
        return f"{where}: {error.strerror}. Check the free space and the permissions."
    return (
        f"Refusal Lab could not finish ({without_keys(repr(error))[:300]}). Check that the files "
        "are whole and that there is memory to spare. PYTHONDEVMODE=1 shows where it stopped."
    )
