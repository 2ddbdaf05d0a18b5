"""`refusal-lab gate`."""

import click

from refusal_core.answers.gate import EXIT_STATUS, GateResult
from refusal_core.cli.printing import show
from refusal_core.cli.question import question


def _exit(result: GateResult, as_json: bool) -> None:
    if as_json:
        show([result.verdict()], err=True)
    click.get_current_context().exit(EXIT_STATUS[result.status])


command = question(
    "gate", GateResult, "For CI: exit 0 on a pass, 1 on a failure, and 3 if it cannot tell.", _exit
)
