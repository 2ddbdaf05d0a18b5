"""The options of `rank` and `history`, which `report` takes too."""

import click

from refusal_core.cli.groups import option_group
from refusal_core.options.comparing import Limits

limit_options = option_group(
    "limits",
    Limits,
    click.option("--max-over-refusal", type=float, help="A limit for the choice, such as 0.1."),
    click.option("--max-under-refusal", type=float, help="A limit for the choice, such as 0.05."),
)
ORDER = click.option(
    "--order",
    metavar="COLUMN",
    help="Dates or numbers that order the builds, if their names do not.",
)
