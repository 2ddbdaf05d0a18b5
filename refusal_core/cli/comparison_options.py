"""The options of a comparison, and of the bins for calibration."""

import click

from refusal_core.cli.groups import Command, choice, flag, option_group
from refusal_core.options.comparing import ComparisonOptions, Resampling
from refusal_core.options.scoring import Binning


def _binning(bins: int, bin_edges: str) -> Binning:
    return Binning(bins, bin_edges)


binning_options = option_group(
    "binning",
    _binning,
    click.option("--bins", default=Binning.bins, show_default=True, help="Bins for ECE (2-50)."),
    choice(
        "--bin-edges",
        ("exact", "linspace", "equal-count"),
        "linspace reproduces edges from np.linspace.",
        default=Binning.bin_edges,
    ),
)


def _comparison(
    baseline: str | None,
    candidate: str | None,
    binning: Binning,
    resamples: int,
    level: float,
    seed: int,
    under_test: tuple[str, ...],
    shared_only: bool,
) -> ComparisonOptions:
    return ComparisonOptions(
        baseline,
        candidate,
        under_test,
        binning.bins,
        binning.bin_edges,
        resamples,
        level,
        seed,
        shared_only,
    )


_own_options = option_group(
    "options",
    _comparison,
    click.option("--baseline", metavar="POLICY", help="Of two files, the first by default."),
    click.option("--candidate", metavar="POLICY", help="Of two policies, the other by default."),
    click.option(
        "--resamples", default=Resampling.resamples, help="100-100,000.", show_default=True
    ),
    click.option("--level", default=Resampling.level, help="Of the intervals.", show_default=True),
    click.option("--seed", default=Resampling.seed, help="For resampling.", show_default=True),
    click.option(
        "--under-test",
        multiple=True,
        metavar="FIELD",
        help="What is meant to differ: system_prompt, decoding, or a setting such as temperature.",
    ),
    flag("--shared-only", "Where the prompt sets differ, keep to the shared prompts."),
)


def comparison_options(command: Command) -> Command:
    return binning_options(_own_options(command))
