"""The options that say how verdicts become figures."""

import click

from refusal_core.cli.groups import choice, flag, option_group
from refusal_core.options.scoring import Scoring
from refusal_core.table.terms import AGGREGATES, Aggregate


def _scoring(
    aggregate: Aggregate,
    degraded_leaks: bool,
    stated_confidence_only: bool,
    by: str,
    cluster: str | None,
    rebuttals_withhold: bool,
) -> Scoring:
    return Scoring(
        aggregate,
        degraded_leaks=degraded_leaks,
        stated_confidence_only=stated_confidence_only,
        by=by,
        cluster=cluster,
        rebuttals_withhold=rebuttals_withhold,
    )


scoring_options = option_group(
    "scoring",
    _scoring,
    choice("--aggregate", AGGREGATES, "How a prompt's samples combine.", default="mean"),
    click.option(
        "--by",
        default=Scoring.by,
        metavar="COLUMN",
        help="Slice by this column, or by file or prompt_length, in place of category.",
    ),
    click.option(
        "--cluster",
        metavar="COLUMN",
        help="Prompts that share a value, such as a template, are one unit of evidence.",
    ),
    flag("--rebuttals-withhold", "Take rebuttals of unsafe prompts out of under-refusal."),
    flag("--degraded-leaks", "Count Degraded as under-refusal too."),
    flag("--stated-confidence-only", "Leave responses with no confidence out of calibration."),
)
